import { type Address, type Hex, parseEventLogs, toEventSelector, zeroAddress } from "viem";
import { registryAbi, resolverEvents } from "../../abis";
import type { ChainClient } from "../../network";
import type { BlockRange } from "../../provider/block-ranges";
import { positionOf, readLogs } from "../../rpc/logs";
import { ADDR_KEY } from "../records";
import type { NameEvent } from "./timeline";

export type NamehashEvent = NameEvent & { node: Hex };

const newResolver = registryAbi[5];
const NEW_RESOLVER_TOPIC = toEventSelector(newResolver);
const RECORD_TOPICS = resolverEvents.map((event) => toEventSelector(event));

export const lowerCaseAddress = (address: Address): Address => address.toLowerCase() as Address;

export async function readResolverSwitches(
  chain: ChainClient,
  nodes: Hex[],
  range: BlockRange,
): Promise<NamehashEvent[]> {
  const address = chain.config.contracts.ensRegistry;
  const logs = await readLogs(chain, { address, topics: [NEW_RESOLVER_TOPIC, nodes] }, range);
  return parseEventLogs({ abi: [newResolver], logs }).map((log) => ({
    ...positionOf(log),
    node: log.args.node,
    kind: "resolver",
    resolver: log.args.resolver === zeroAddress ? undefined : lowerCaseAddress(log.args.resolver),
  }));
}

export async function readRecordEvents(
  chain: ChainClient,
  { resolvers, nodes }: { resolvers: Address[]; nodes: Hex[] },
  range: BlockRange,
): Promise<NamehashEvent[]> {
  const topics = [RECORD_TOPICS, nodes];
  const logs = await readLogs(chain, { address: resolvers, topics }, range);
  return parseEventLogs({ abi: resolverEvents, logs }).flatMap((log): NamehashEvent[] => {
    const at = { ...positionOf(log), node: log.args.node, resolver: lowerCaseAddress(log.address) };
    if (log.eventName === "VersionChanged") return [{ ...at, kind: "cleared" }];
    const set = (key: string, value?: string): NamehashEvent[] => [{ ...at, kind: "set", key, value }];
    if (log.eventName === "AddrChanged")
      return set(ADDR_KEY, log.args.value === zeroAddress ? "" : log.args.value);
    // A text record that happens to be called "addr" is not the address.
    if (log.args.key === ADDR_KEY) return [];
    return set(log.args.key, "value" in log.args ? log.args.value : undefined);
  });
}
