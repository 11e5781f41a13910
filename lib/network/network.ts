import {
  type Address,
  type Chain,
  type Client,
  createClient,
  type Hash,
  numberToHex,
  type Transport,
} from "viem";
import type { Root } from "@/lib/protocol/root";
import { chainOf, type NetworkFacts } from "./descriptor";
import { LogRetention } from "./log-retention";
import { LogSpan } from "./log-span";
import { paced } from "./pacing";

export type BlobStore = {
  upload(bytes: Uint8Array): Promise<Root>;
  /** Rejects when the store does not have the blob. The bytes are unchecked; see `downloadBlob`. */
  download(root: Root): Promise<Uint8Array>;
};

/** Directory queries have no address filter, so providers limit them differently, or refuse them. */
type DirectoryState = {
  span: LogSpan;
  refusedAt: number;
  agents: Set<string>;
  /** The block up to which `agents` was read, and the count of `LogRetention.recoveries` then. */
  agentsRead?: { through: number; recoveries: number };
};

/** A connection to a chain with ENS and the inbox contract, and what is known of its provider's limits. */
export type Ledger = {
  facts: NetworkFacts;
  client: Client<Transport, Chain>;
  logSpan: LogSpan;
  retention: LogRetention;
  directory: DirectoryState;
};

export type Network = Ledger & {
  blobs: BlobStore;
  /** Only the local network has one. */
  faucet?: (address: Address) => Promise<void>;
};

export function connectLedger(facts: NetworkFacts, transport: Transport): Ledger {
  const client = createClient({
    chain: chainOf(facts),
    transport: paced(transport),
    // Contract reads made in the same tick are batched into one multicall.
    batch: { multicall: { batchSize: 32_768 } },
    // A sender picks their own resolver, which could otherwise make every reader fetch any URL.
    ccipRead: false,
    cacheTime: 0,
    pollingInterval: 500,
  });
  const directory = { span: new LogSpan(), refusedAt: 0, agents: new Set<string>() };
  return { facts, client, logSpan: new LogSpan(), retention: new LogRetention(), directory };
}

/** Avoids viem's `getBlockNumber`, which reuses an in-flight request and so may return a stale head. */
export const readHead = async ({ client }: Ledger): Promise<number> =>
  Number(await client.request({ method: "eth_blockNumber" }));

/** A block this far below the head is assumed safe from reorgs. Ethereum finalises within 96 blocks. */
export const FINAL_DEPTH = 128;

export type Block = { number: number; hash: Hash; parent: Hash };

/** The newest block, or the one that the chain now has at `number`. */
export async function readBlock({ client }: Ledger, number?: number): Promise<Block | undefined> {
  const tag = number === undefined ? "latest" : numberToHex(number);
  const block = await client.request({ method: "eth_getBlockByNumber", params: [tag, false] });
  return block?.hash
    ? { number: Number(block.number), hash: block.hash, parent: block.parentHash }
    : undefined;
}

export const isOnChain = async (
  ledger: Ledger,
  { number, hash }: Pick<Block, "number" | "hash">,
): Promise<boolean> => (await readBlock(ledger, number))?.hash === hash;
