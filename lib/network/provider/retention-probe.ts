import {
  type Address,
  BaseError,
  type Chain,
  type Client,
  type Hex,
  keccak256,
  numberToHex,
  type RpcLog,
  type Transport,
  toEventSelector,
  zeroAddress,
  zeroHash,
} from "viem";
import { readContract } from "viem/actions";
import { labelhash } from "viem/ens";
import { namehash } from "@/lib/protocol/namehash";
import { registryAbi } from "../abis";
import type { NetworkConfig } from "../config";
import { catchRevert, formatError, isQueryTooLarge, isRefusedByProvider } from "../errors";
import { type BlockRange, rangeSize } from "./block-ranges";
import { AdaptiveLogWindow } from "./log-window";

export type ProbedChain = { config: NetworkConfig; client: Client<Transport, Chain> };

export type LogFilter = { address?: Address | Address[]; topics: (Hex | Hex[] | null)[] };

/** An old log, identified by contract and block, that is requested to test a provider's log retention. */
export type ProbeLog = { address: Address; block: number };

export type ProbeResult =
  | { state: "served"; log: ProbeLog }
  /** `evidence` is a clause that says which log the provider lacks. */
  | { state: "missing"; evidence: string }
  /** No old log is known to exist, so retention cannot be tested. */
  | { state: "unknown" };

/** The registry's `NewOwner` event for `eth`. It predates every name, and so every message. */
const ETH_CREATED_TOPICS = [toEventSelector("NewOwner(bytes32,bytes32,address)"), zeroHash, labelhash("eth")];

const FIRST_WINDOW = 64;
const FIRST_HEADERS = 8;
/** Providers limit the addresses in one query, some to under ten. */
const MAX_ADDRESSES = 8;

/**
 * Requests a log that is known to exist and is at least as old as any that a reader needs. Nodes prune logs
 * oldest first, so a node that serves this one serves the rest. A block header's bloom filter, or the ENS
 * registry's state, proves that the log exists.
 */
export async function findProbeLog(chain: ProbedChain, head: number): Promise<ProbeResult> {
  const { fromBlock } = chain.config;
  const blocks = (first: number, count: number) => ({
    from: fromBlock + first,
    to: Math.min(head, fromBlock + first + count - 1),
  });
  // Cheapest probes first. A chain that is read from block 0 has the registry near its start, and on a busy
  // chain every block has logs.
  const probeGenesis = () => probeEthCreated(chain, blocks(0, FIRST_WINDOW)).catch(ignoreRefusal);
  const quickResult =
    (fromBlock === 0 ? await probeGenesis() : undefined) ??
    (await probeByHeaders(chain, blocks(0, 1))) ??
    (await findRefusal(chain, fromBlock, head)) ??
    (await probeByHeaders(chain, blocks(1, FIRST_HEADERS)));
  if (quickResult) return quickResult;
  const byRegistry = await probeByRegistry(chain, head);
  if (byRegistry.state === "served") return byRegistry;
  return (await probeByHeaders(chain, blocks(1 + FIRST_HEADERS, FIRST_WINDOW))) ?? byRegistry;
}

export const isLogServed = async (chain: ProbedChain, { address, block }: ProbeLog): Promise<boolean> =>
  Boolean((await getLogs(chain, { address }, singleBlock(block)).catch(ignoreRefusal))?.length);

/** The provider's error, if it refuses the narrowest possible query for `block`. */
export const getBlockRefusal = (chain: ProbedChain, block: number): Promise<unknown> =>
  getLogs(chain, { address: chain.config.contracts.inbox }, singleBlock(block)).then(
    () => undefined,
    (error: unknown) => ignoreRefusal(error) ?? error,
  );

/** A refusal means pruning only if it repeats, and the same query works for the newest block. */
async function findRefusal(
  chain: ProbedChain,
  block: number,
  head: number,
): Promise<ProbeResult | undefined> {
  if (!(await getBlockRefusal(chain, block))) return undefined;
  const [old, recent] = await Promise.all([getBlockRefusal(chain, block), getBlockRefusal(chain, head)]);
  if (recent) throw recent;
  if (!old) return undefined;
  const reason = old instanceof BaseError && old.details ? old.details.slice(0, 200) : formatError(old);
  return { state: "missing", evidence: `it refuses block ${block} with "${reason}"` };
}

/** Requests the logs of the first block in the range whose bloom filter is not empty. */
async function probeByHeaders(chain: ProbedChain, range: BlockRange): Promise<ProbeResult | undefined> {
  const { client, config } = chain;
  const readBlock = (block: number) =>
    client
      .request({ method: "eth_getBlockByNumber", params: [numberToHex(block), true] })
      .catch(ignoreRefusal);
  const blocks = await Promise.all(
    Array.from({ length: rangeSize(range) }, (_, index) => readBlock(range.from + index)),
  );
  const index = blocks.findIndex((block) => BigInt(block?.logsBloom ?? 0) !== 0n);
  const { logsBloom, transactions = [] } = blocks[index] ?? {};
  if (!logsBloom) return undefined;
  const block = range.from + index;
  // Filter by address, as real queries do. Some providers refuse unfiltered queries, and Erigon still answers
  // them after it has pruned the index that filtered queries need.
  const called = transactions.flatMap((each) => (typeof each === "string" ? [] : (each.to ?? [])));
  const candidates = [...new Set([config.contracts.ensRegistry, ...called])]
    .filter((address) => bloomHas(logsBloom, address))
    .slice(0, MAX_ADDRESSES);
  const queryLogs = (address?: Address[]) =>
    getLogs(chain, { address }, singleBlock(block)).catch(ignoreRefusal);
  const [first] = (candidates.length > 0 && (await queryLogs(candidates))) || [];
  if (first) return { state: "served", log: { address: first.address, block } };

  // Bloom filters have false positives, so those contracts may have no log. Retry without the filter.
  const all = await queryLogs();
  const log = all?.[0] && { address: all[0].address, block };
  if (log && (await isLogServed(chain, log))) return { state: "served", log };
  if (!all && candidates.length === 0) return undefined;
  const evidence = `it returns no logs for block ${block}, whose header shows that it has some`;
  const head = Number(await client.request({ method: "eth_blockNumber" }));
  return (await findRefusal(chain, block, head)) ?? { state: "missing", evidence };
}

/** If `eth` has an owner, its `NewOwner` log must exist in some block, so search for that log. */
async function probeByRegistry(chain: ProbedChain, head: number): Promise<ProbeResult> {
  const { client, config } = chain;
  const registry = { address: config.contracts.ensRegistry, abi: registryAbi } as const;
  const owner = await catchRevert(
    readContract(client, { ...registry, functionName: "owner", args: [namehash("eth")] }),
  );
  if (!owner || owner === zeroAddress) return { state: "unknown" };

  const logWindow = new AdaptiveLogWindow();
  let found: ProbeResult | undefined;
  async function probe(window: BlockRange) {
    try {
      const result = await probeEthCreated(chain, window);
      found ??= result;
      return undefined;
    } catch (error) {
      if (!isQueryTooLarge(error) && !isRefusedByProvider(error)) throw error;
      return (await getBlockRefusal(chain, window.to)) ? "dropped" : { error, message: formatError(error) };
    }
  }
  const search = (range: BlockRange) => logWindow.readRanges([range], probe, () => found !== undefined);
  // Search outwards from `fromBlock`, which is usually close to the registry's deployment.
  const start = config.fromBlock;
  for (let near = 0, far = 1000; !found && near <= Math.max(start, head - start); near = far, far *= 8) {
    await search({ from: start + near, to: Math.min(head, start + far - 1) });
    await search({ from: Math.max(0, start - far), to: start - near - 1 });
  }
  return found ?? { state: "missing", evidence: 'it lacks the log in which ENS\'s registry created "eth"' };
}

async function probeEthCreated(chain: ProbedChain, range: BlockRange): Promise<ProbeResult | undefined> {
  const address = chain.config.contracts.ensRegistry;
  const [log] = await getLogs(chain, { address, topics: ETH_CREATED_TOPICS }, range);
  return log && { state: "served", log: { address, block: Number(log.blockNumber) } };
}

const singleBlock = (block: number): BlockRange => ({ from: block, to: block });

export const getLogs = (
  { client }: ProbedChain,
  filter: Partial<LogFilter>,
  { from, to }: BlockRange,
): Promise<RpcLog[]> =>
  client.request({
    method: "eth_getLogs",
    params: [{ ...filter, fromBlock: numberToHex(from), toBlock: numberToHex(to) }],
  });

/** A `catch` handler that turns a provider's refusal into `undefined`, and rethrows other errors. */
function ignoreRefusal(error: unknown): undefined {
  if (!isRefusedByProvider(error)) throw error;
}

/** A log sets three of the filter's 2,048 bits for its address (Yellow Paper, section 4.4.1). */
function bloomHas(bloom: Hex, address: Address): boolean {
  const hash = BigInt(keccak256(address));
  return [240n, 224n, 208n].every((shift) => (BigInt(bloom) >> ((hash >> shift) & 2047n)) & 1n);
}
