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
import { type NetworkConfig, toViemChain } from "./config";
import { LogRetention } from "./provider/log-retention";
import { AdaptiveLogWindow } from "./provider/log-window";
import { throttleTransport } from "./provider/throttle";

/** Directory queries have no address filter, so providers limit them differently, or refuse them. */
type DirectoryState = {
  logWindow: AdaptiveLogWindow;
  refusedAt: number;
  agents: Set<string>;
  /** The block up to which `agents` was read, and the count of `LogRetention.recoveries` then. */
  agentsCursor?: { through: number; recoveries: number };
};

/** A connection to a chain with ENS and the inbox contract, and what is known of its provider's limits. */
export type ChainClient = {
  config: NetworkConfig;
  client: Client<Transport, Chain>;
  logWindow: AdaptiveLogWindow;
  retention: LogRetention;
  directory: DirectoryState;
};

export type Network = ChainClient & {
  blobs: BlobStore;
  /** Only the local network has one. */
  faucet?: (address: Address) => Promise<void>;
};

export function createChainClient(config: NetworkConfig, transport: Transport): ChainClient {
  const client = createClient({
    chain: toViemChain(config),
    transport: throttleTransport(transport),
    // Contract reads made in the same tick are batched into one multicall.
    batch: { multicall: { batchSize: 32_768 } },
    // A sender picks their own resolver, which could otherwise make every reader fetch any URL.
    ccipRead: false,
    cacheTime: 0,
    pollingInterval: 500,
  });
  const directory = { logWindow: new AdaptiveLogWindow(), refusedAt: 0, agents: new Set<string>() };
  return { config, client, logWindow: new AdaptiveLogWindow(), retention: new LogRetention(), directory };
}

/** Avoids viem's `getBlockNumber`, which reuses an in-flight request and so may return a stale head. */
export const readHeadNumber = async ({ client }: ChainClient): Promise<number> =>
  Number(await client.request({ method: "eth_blockNumber" }));

/** A block this far below the head is assumed safe from reorgs. Ethereum finalises within 96 blocks. */
export const FINALITY_DEPTH = 128;

export type BlockRef = { number: number; hash: Hash; parent: Hash };

/** The newest block, or the one that the chain now has at `number`. */
export async function readBlock({ client }: ChainClient, number?: number): Promise<BlockRef | undefined> {
  const tag = number === undefined ? "latest" : numberToHex(number);
  const block = await client.request({ method: "eth_getBlockByNumber", params: [tag, false] });
  return block?.hash
    ? { number: Number(block.number), hash: block.hash, parent: block.parentHash }
    : undefined;
}

export const isCanonicalBlock = async (
  chain: ChainClient,
  { number, hash }: Pick<BlockRef, "number" | "hash">,
): Promise<boolean> => (await readBlock(chain, number))?.hash === hash;

export type BlobStore = {
  upload(bytes: Uint8Array, signal?: AbortSignal): Promise<Root>;
  /** Rejects when the store does not have the blob. The bytes are unchecked; see `downloadBlob`. */
  download(root: Root, options?: { isLarge?: boolean }): Promise<Uint8Array>;
};
