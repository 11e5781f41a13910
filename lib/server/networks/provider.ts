import type { Network } from "@/lib/network/network";
import type { RpcEndpoint } from "@/lib/network/rpc/json-rpc";
import type { MinedLog } from "@/lib/network/rpc/logs";

/** The network that a console serves: local, public, or joined through another console. */
export type NetworkProvider = Network & {
  rpc: RpcEndpoint;
  /** Rejects if the blob store cannot be used. */
  checkBlobs(): Promise<unknown>;
  /** What 0G charges for 256 bytes, in wei, if this console pays it. */
  readSectorPrice?(): Promise<bigint>;
  /** Announces each new block, and returns a function that unsubscribes. Without it, the chain is polled. */
  onBlock?(listener: (logs: MinedLog[]) => void): () => void;
  /** Whether the chain has been too busy to answer, but not down, at any time since this one. */
  wasPausedSince?(time: number): boolean;
  /** Starts agents that run inside the console. Until it resolves, only runners are served. */
  startAgents?(urls: { url: string; publicUrl: string }): Promise<void>;
  stop?(): Promise<void>;
};
