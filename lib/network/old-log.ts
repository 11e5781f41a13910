import {
  type Address,
  BaseError,
  type Hex,
  keccak256,
  numberToHex,
  type RpcLog,
  toEventSelector,
  zeroAddress,
  zeroHash,
} from "viem";
import { readContract } from "viem/actions";
import { labelhash, namehash } from "viem/ens";
import { registryAbi } from "./abis";
import { explain, isRefusedByProvider, mayBeTooLarge, unlessRefused } from "./errors";
import { LogSpan } from "./log-span";
import type { Ledger } from "./network";
import type { BlockRange } from "./ranges";

/** An old log, identified by contract and block, that is requested to test a provider's log retention. */
export type OldLog = { address: Address; block: number };

export type OldLogSearch =
  | { state: "served"; log: OldLog }
  /** `evidence` is a clause that says which log the provider lacks. */
  | { state: "missing"; evidence: string }
  /** No old log is known to exist, so retention cannot be tested. */
  | { state: "unknown" };

/** The registry's `NewOwner` event for `eth`. It predates every name, and so every message. */
const ETH_CREATED = [toEventSelector("NewOwner(bytes32,bytes32,address)"), zeroHash, labelhash("eth")];

const FIRST_WINDOW = 64;
const FIRST_HEADERS = 8;
/** Providers limit the addresses in one query, some to under ten. */
const MAX_ADDRESSES = 8;

/**
 * Requests a log that is known to exist and is at least as old as any that a reader needs. Nodes prune logs
 * oldest first, so a node that serves this one serves the rest. A block header's bloom filter, or the ENS
 * registry's state, proves that the log exists.
 */
export async function findOldLog(ledger: Ledger, head: number): Promise<OldLogSearch> {
  const { fromBlock } = ledger.facts;
  const blocks = (first: number, count: number) => ({
    from: fromBlock + first,
    to: Math.min(head, fromBlock + first + count - 1),
  });
  // Cheapest probes first. A chain that is read from block 0 has the registry near its start, and on a busy
  // chain every block has logs.
  const quick =
    (fromBlock === 0
      ? await askForEthCreated(ledger, blocks(0, FIRST_WINDOW)).catch(ifRefused)
      : undefined) ??
    (await askByHeaders(ledger, blocks(0, 1))) ??
    (await findRefusal(ledger, fromBlock, head)) ??
    (await askByHeaders(ledger, blocks(1, FIRST_HEADERS)));
  if (quick) return quick;
  const byRegistry = await searchRegistry(ledger, head);
  if (byRegistry.state === "served") return byRegistry;
  return (await askByHeaders(ledger, blocks(1 + FIRST_HEADERS, FIRST_WINDOW))) ?? byRegistry;
}

export const isServed = async (ledger: Ledger, { address, block }: OldLog): Promise<boolean> =>
  Boolean((await getLogs(ledger, { address }, only(block)).catch(ifRefused))?.length);

/** The provider's error, if it refuses the narrowest possible query for `block`. */
export const refusalOf = (ledger: Ledger, block: number): Promise<unknown> =>
  getLogs(ledger, { address: ledger.facts.contracts.inbox }, only(block)).then(
    () => undefined,
    (error: unknown) => ifRefused(error) ?? error,
  );

/** A refusal means pruning only if it repeats, and the same query works for the newest block. */
async function findRefusal(ledger: Ledger, block: number, head: number): Promise<OldLogSearch | undefined> {
  if (!(await refusalOf(ledger, block))) return undefined;
  const [old, recent] = await Promise.all([refusalOf(ledger, block), refusalOf(ledger, head)]);
  if (recent) throw recent;
  if (!old) return undefined;
  const words = old instanceof BaseError && old.details ? old.details.slice(0, 200) : explain(old);
  return { state: "missing", evidence: `it refuses block ${block} with "${words}"` };
}

/** Requests the logs of the first block in the range whose bloom filter is not empty. */
async function askByHeaders(ledger: Ledger, { from, to }: BlockRange): Promise<OldLogSearch | undefined> {
  const { client, facts } = ledger;
  const blocks = await Promise.all(
    Array.from({ length: to - from + 1 }, (_, index) =>
      client
        .request({ method: "eth_getBlockByNumber", params: [numberToHex(from + index), true] })
        .catch(ifRefused),
    ),
  );
  const index = blocks.findIndex((block) => BigInt(block?.logsBloom ?? 0) !== 0n);
  const { logsBloom, transactions = [] } = blocks[index] ?? {};
  if (!logsBloom) return undefined;
  const block = from + index;
  // Filter by address, as real queries do. Some providers refuse unfiltered queries, and Erigon still answers
  // them after it has pruned the index that filtered queries need.
  const called = transactions.flatMap((each) => (typeof each === "string" ? [] : (each.to ?? [])));
  const likely = [...new Set([facts.contracts.ensRegistry, ...called])]
    .filter((address) => bloomHas(logsBloom, address))
    .slice(0, MAX_ADDRESSES);
  const ask = (address?: Address[]) => getLogs(ledger, { address }, only(block)).catch(ifRefused);
  const [first] = (likely.length > 0 && (await ask(likely))) || [];
  if (first) return { state: "served", log: { address: first.address, block } };

  // Bloom filters have false positives, so those contracts may have no log. Retry without the filter.
  const all = await ask();
  const log = all?.[0] && { address: all[0].address, block };
  if (log && (await isServed(ledger, log))) return { state: "served", log };
  if (!all && likely.length === 0) return undefined;
  const evidence = `it returns no logs for block ${block}, whose header shows that it has some`;
  return (
    (await findRefusal(ledger, block, Number(await client.request({ method: "eth_blockNumber" })))) ?? {
      state: "missing",
      evidence,
    }
  );
}

/** If `eth` has an owner, its `NewOwner` log must exist in some block, so search for that log. */
async function searchRegistry(ledger: Ledger, head: number): Promise<OldLogSearch> {
  const { client, facts } = ledger;
  const registry = { address: facts.contracts.ensRegistry, abi: registryAbi } as const;
  const owner = await unlessRefused(
    readContract(client, { ...registry, functionName: "owner", args: [namehash("eth")] }),
  );
  if (!owner || owner === zeroAddress) return { state: "unknown" };

  const span = new LogSpan();
  let found: OldLogSearch | undefined;
  const search = (range: BlockRange) =>
    span.cover(
      [range],
      async (window) => {
        try {
          const answer = await askForEthCreated(ledger, window);
          found ??= answer;
          return undefined;
        } catch (error) {
          if (!mayBeTooLarge(error) && !isRefusedByProvider(error)) throw error;
          return (await refusalOf(ledger, window.to)) ? "dropped" : { error, message: explain(error) };
        }
      },
      () => found !== undefined,
    );
  // Search outwards from `fromBlock`, which is usually close to the registry's deployment.
  const start = facts.fromBlock;
  for (let near = 0, far = 1000; !found && near <= Math.max(start, head - start); near = far, far *= 8) {
    await search({ from: start + near, to: Math.min(head, start + far - 1) });
    await search({ from: Math.max(0, start - far), to: start - near - 1 });
  }
  return found ?? { state: "missing", evidence: 'it lacks the log in which ENS\'s registry created "eth"' };
}

async function askForEthCreated(ledger: Ledger, range: BlockRange): Promise<OldLogSearch | undefined> {
  const address = ledger.facts.contracts.ensRegistry;
  const [log] = await getLogs(ledger, { address, topics: ETH_CREATED }, range);
  return log && { state: "served", log: { address, block: Number(log.blockNumber) } };
}

const only = (block: number): BlockRange => ({ from: block, to: block });

const getLogs = (
  { client }: Ledger,
  filter: { address?: Address | Address[]; topics?: Hex[] },
  { from, to }: BlockRange,
): Promise<RpcLog[]> =>
  client.request({
    method: "eth_getLogs",
    params: [{ ...filter, fromBlock: numberToHex(from), toBlock: numberToHex(to) }],
  });

/** A `catch` handler that turns a provider's refusal into `undefined`, and rethrows other errors. */
function ifRefused(error: unknown): undefined {
  if (!isRefusedByProvider(error)) throw error;
}

/** A log sets three of the filter's 2,048 bits for its address (Yellow Paper, section 4.4.1). */
function bloomHas(bloom: Hex, address: Address): boolean {
  const hash = BigInt(keccak256(address));
  return [240n, 224n, 208n].every((shift) => (BigInt(bloom) >> ((hash >> shift) & 2047n)) & 1n);
}
