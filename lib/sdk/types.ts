import type { Account, Address, Chain, Client } from "viem";
import type { SendResult } from "@/lib/client/outbox/sender";
import type { FileInfo } from "@/lib/protocol/file";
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

/** A file of a received message. Whoever has this object can open the file. */
export type ReceivedFile = FileInfo & { key: string; chunks: Root[] };

/** A path (in Node), a `File`, bytes with a name, or a received file, which is passed on without an upload. */
export type Attachment =
  string | File | { name: string; mediaType?: string; data: Uint8Array } | ReceivedFile;

export type AskOptions = {
  files?: Attachment[];
  /** How many seconds the answer may take. The default is an hour. */
  deadline?: number;
  /** A public tag. A team reads the earlier questions and results of the same thread. */
  thread?: string;
  /** Ends the wait, and leaves the request open. */
  signal?: AbortSignal;
  /** Called just before the request is sent, with the id that `resumeAsk` takes. */
  onRequest?(requestId: string): void;
  /** Called when a team's round moves on, with a line that says who has answered. */
  onProgress?(note: string): void;
};

export type AskResult = {
  /** A request that gets no answer by its deadline has `failed`. */
  state: "completed" | "failed" | "input-required";
  text: string;
  from: string;
  requestId: string;
  /** For a team: the members whose answers the lead had, and those that it had none from. */
  answered?: string[];
  absent?: string[];
  files?: ReceivedFile[];
};

/** One turn of an agent. Times are Unix milliseconds. */
export type ActivityRecord = {
  id: string;
  agent: string;
  source: "task" | "message" | "post";
  from?: string;
  biome?: string;
  /** The id of the turn that asked. */
  parent?: string;
  state: "queued" | "working" | "needs-approval" | "completed" | "failed" | "canceled" | "skipped";
  startedAt: number;
  endedAt?: number;
  model?: string;
  tokens?: { input: number; output: number };
  /** The Anima's version, counted from 1. */
  anima?: number;
  error?: string;
  /** The action that waits for approval. */
  approval?: { title: string; text: string; tool?: string };
};
