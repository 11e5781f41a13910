import type { Account, Address, Chain, Client } from "viem";
import type { SendResult } from "@/lib/client/outbox/sender";
import type { PolicyChannel, PolicyDeniedError } from "@/lib/protocol/permissions";
import type { Root } from "@/lib/protocol/root";

export type PolicyDropInfo = {
  err: PolicyDeniedError;
  channel: PolicyChannel;
  rootHash?: Root;
  from?: string;
};

/** Any viem client that reaches the chain. */
export type ViemPublicClient = Pick<Client, "request"> & { chain?: Chain; transport?: object };
/** Any viem wallet client that has an account. */
export type ViemWallet = ViemPublicClient & { account: Account };

/** `privateKey` belongs to the account that pays for uploads. */
export type ZeroGConfig = { rpcUrl: string; indexerUrl: string; privateKey: string };

export type HermesConfig = {
  ensName: string;
  inboxContract: Address;
  publicClient: ViemPublicClient;
  wallet: ViemWallet;
  /** The account that owns the agent's names and sets their records, if that is not `wallet`. */
  owner?: ViemWallet;
  /** The console that stores the blobs and describes the network, or, in Node, 0G Storage itself. */
  storage: { url: string } | ZeroGConfig;
  /** Where keys, policy and history heads are kept between runs. Node only. */
  keystorePath?: string;
  /** Called when the policy forbids reading a channel. */
  onPolicyDrop?: (info: PolicyDropInfo) => void;
};

export type BridgeArgs = { from: PolicyChannel; to: PolicyChannel; message: string };
export type BridgeResult = SendResult & { kind: PolicyChannel["kind"] };
