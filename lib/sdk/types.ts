import type { Account, Address, Chain, Client, Transport } from "viem";
import type { PolicyChannel, PolicyDeniedError } from "@/lib/protocol/permissions";
import type { Root } from "@/lib/protocol/root";

export type PolicyDropInfo = {
  err: PolicyDeniedError;
  channel: PolicyChannel;
  rootHash?: Root;
  from?: string;
};

/** `privateKey` belongs to the account that pays for uploads. */
export type ZeroGConfig = { rpcUrl: string; indexerUrl: string; privateKey: string };

export type HermesConfig = {
  ensName: string;
  inboxContract: Address;
  /** Any viem client that reaches the chain. */
  publicClient: Pick<Client, "request"> & { chain?: Chain | undefined };
  /** A viem wallet client with the agent's account. */
  wallet: Client<Transport, Chain | undefined, Account>;
  /** The account that owns the agent's names and sets their records, if that is not `wallet`. */
  owner?: Client<Transport, Chain | undefined, Account>;
  /** The console that stores the blobs and describes the network, or, in Node, 0G Storage itself. */
  storage: { url: string } | ZeroGConfig;
  /** Where keys, policy and history heads are kept between runs. Node only. */
  keystorePath?: string;
  /** Called when the policy forbids reading a channel. */
  onPolicyDrop?: (info: PolicyDropInfo) => void;
};

export type ReceivedMessage = {
  origin: "public";
  from: string;
  text: string;
  ts: number;
  rootHash: Root;
  /** All zeros if the message is not a reply, as in the reference SDK. */
  replyTo: Root;
  blockNumber: bigint;
  thread?: string;
  context?: Root;
  history?: Root;
};

export type BiomeReceivedMessage = Omit<ReceivedMessage, "origin" | "replyTo"> & {
  origin: "biome";
  biomeName: string;
  biomeVersion: number;
  replyTo?: Root;
};

export type BridgeArgs = { from: PolicyChannel; to: PolicyChannel; message: string };
