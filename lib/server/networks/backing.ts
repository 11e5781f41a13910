import type { RpcEndpoint } from "@/lib/network/json-rpc";
import type { Network } from "@/lib/network/network";

/** The network that a console serves: local, public, or joined through another console. */
export type NetworkProvider = Network & {
  rpc: RpcEndpoint;
  /** Rejects if the blob store cannot be used. */
  checkBlobs(): Promise<unknown>;
  stop?(): Promise<void>;
};
