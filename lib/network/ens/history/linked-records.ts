import {
  type Address,
  getAddress,
  type Hex,
  numberToHex,
  parseEventLogs,
  size,
  toEventSelector,
  zeroHash,
} from "viem";
import { linkedResolverEvents } from "../../abis";
import type { ChainClient } from "../../network";
import type { BlockRange } from "../../provider/block-ranges";
import { positionOf, readLogs } from "../../rpc/logs";
import { readLogsFromAnyContract } from "../directory";
import { ADDR_KEY } from "../records";
import { lowerCaseAddress, type NamehashEvent } from "./name-events";
import { DEFAULT_ADDR_KEY, type NameEvent } from "./timeline";

const [linked, ...recordEvents] = linkedResolverEvents;

/** Ether's coin type, and the one that stands in for every EVM chain (ENSIP-19). */
const KEY_BY_COIN_TYPE = new Map([
  [60n, ADDR_KEY],
  [0x8000_0000n, DEFAULT_ADDR_KEY],
]);
const MAX_FORMER_RESOLVERS = 8;

/** Reads the `Linked` events of `nodes`, and of the root node, whose record is the default for all names. */
export async function readRecordLinks(
  chain: ChainClient,
  { resolvers, nodes }: { resolvers: Address[]; nodes: Hex[] },
  range: BlockRange,
): Promise<NamehashEvent[]> {
  const topics = [toEventSelector(linked), null, [...nodes, zeroHash]];
  const logs = await readLogs(chain, { address: resolvers, topics }, range);
  return parseEventLogs({ abi: [linked], logs }).map((log) => ({
    ...positionOf(log),
    node: log.args.node,
    resolver: lowerCaseAddress(log.address),
    kind: log.args.node === zeroHash ? "default-linked" : "linked",
    record: log.args.recordId,
  }));
}

/** Reads the changes of the records that `links` point to. A record's values may predate the link. */
export async function readLinkedRecordEvents(
  chain: ChainClient,
  links: NameEvent[],
  range: BlockRange,
): Promise<NameEvent[]> {
  const records = links.flatMap((link) =>
    "record" in link && link.record ? { ...link, id: link.record } : [],
  );
  const address = [...new Set(records.map(({ resolver }) => resolver))];
  const ids = [...new Set(records.map(({ id }) => numberToHex(id, { size: 32 })))];
  const topics = [recordEvents.map((event) => toEventSelector(event)), ids];
  const logs = await readLogs(chain, { address, topics }, range);
  return parseEventLogs({ abi: recordEvents, logs }).flatMap((log): NameEvent[] => {
    const at = { ...positionOf(log), resolver: lowerCaseAddress(log.address), record: log.args.recordId };
    if (log.eventName === "Cleared") return [{ ...at, kind: "cleared" }];
    if (log.eventName === "TextUpdated") {
      const { key, value } = log.args;
      return key === ADDR_KEY || key === DEFAULT_ADDR_KEY ? [] : [{ ...at, kind: "set", key, value }];
    }
    const { coinType, addressBytes } = log.args;
    const key = KEY_BY_COIN_TYPE.get(coinType);
    const value = size(addressBytes) === 20 ? getAddress(addressBytes) : "";
    return key ? [{ ...at, kind: "set", key, value }] : [];
  });
}

/**
 * Finds resolvers that ENSv2 names may have used before. Any contract can forge a `Linked` event, so their
 * events only show when a record may have changed. Its value must come from a call at that block.
 */
export async function findFormerResolvers(
  chain: ChainClient,
  nodes: Hex[],
  range: BlockRange,
): Promise<{ node: Hex; resolver: Address }[]> {
  if (nodes.length === 0) return [];
  const { logs } = await readLogsFromAnyContract(chain, [toEventSelector(linked), null, nodes], range);
  return nodes.flatMap((node) => {
    const resolvers = logs.flatMap(({ topics, address }) =>
      topics[2] === node ? lowerCaseAddress(address) : [],
    );
    return [...new Set(resolvers)].slice(0, MAX_FORMER_RESOLVERS).map((resolver) => ({ node, resolver }));
  });
}
