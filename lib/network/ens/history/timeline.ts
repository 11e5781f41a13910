import { type Address, zeroAddress } from "viem";
import { type ChainPosition, comparePositions } from "../../rpc/logs";
import { ADDR_KEY } from "../records";

/** The key for a name's default address, used on any EVM chain without one of its own (ENSIP-19). */
export const DEFAULT_ADDR_KEY = "addr:default";

/** An ENS event about one name. `record` is the id under which an ENSv2 resolver keeps its values. */
export type NameEvent = ChainPosition &
  (
    | { kind: "resolver"; resolver: Address | undefined }
    /** A name that is linked to record 0, or not at all, uses the default record. */
    | { kind: "linked" | "default-linked"; resolver: Address; record: bigint }
    | { kind: "cleared"; resolver: Address; record?: bigint }
    /** `value` is missing where the resolver's event leaves it out, and empty where the record was unset. */
    | { kind: "set"; resolver: Address; record?: bigint; key: string; value?: string }
  );

export type NameTimeline = {
  /** In chain order. Addresses are in lower case. */
  events: NameEvent[];
  /** The resolver in the v1 registry before the first event, where it is known. */
  firstResolver: Address | undefined;
  /** The current resolver of an ENSv2 name. The events that we read do not show when it was set. */
  v2Resolver: Address | undefined;
  /** Whether the events go back to the chain's start, so that "no event" can mean "not set". */
  complete: boolean;
};

/** A record's value just before `position` (empty if it was unset), or `undefined` if events cannot tell. */
export function valueFromEvents(
  timeline: NameTimeline,
  key: string,
  position: ChainPosition,
): string | undefined {
  const { events, v2Resolver, complete } = timeline;
  const before = eventsBefore(timeline, position);
  if (v2Resolver)
    return usesV2Resolver(timeline, before) ? valueInResolver(v2Resolver, before, key, complete) : undefined;

  const resolver = v1ResolverAfter(timeline, before);
  // If the resolver emits events for this key but has none before `position`, the record was unset.
  const emitsKey = events.some((event) => setsKey(event, key) && (!resolver || event.resolver === resolver));
  return valueInResolver(resolver, before, key, complete) ?? (complete && emitsKey ? "" : undefined);
}

/** For an ENSv2 name, the value in its v1 resolver, if `position` is before the name's move to ENSv2. */
export function valueBeforeV2(
  timeline: NameTimeline,
  key: string,
  position: ChainPosition,
): string | undefined {
  const before = eventsBefore(timeline, position);
  const moved = usesV2Resolver(timeline, timeline.events) && !usesV2Resolver(timeline, before);
  return moved ? valueInResolver(v1ResolverAfter(timeline, before), before, key, false) : undefined;
}

/** The positions at which a record may have changed. */
export function recordChangePositions({ events }: NameTimeline, key: string): ChainPosition[] {
  const keys = key === ADDR_KEY ? [key, DEFAULT_ADDR_KEY] : [key];
  return events
    .filter((event) => event.kind !== "set" || keys.includes(event.key))
    .map(({ block, index }) => ({ block, index }));
}

const eventsBefore = ({ events }: NameTimeline, position: ChainPosition): NameEvent[] =>
  events.filter((event) => comparePositions(event, position) < 0);

const setsKey = (event: NameEvent, key: string): boolean => event.kind === "set" && event.key === key;

function v1ResolverAfter({ firstResolver }: NameTimeline, events: NameEvent[]): Address | undefined {
  const switched = events.findLast((event) => event.kind === "resolver");
  return switched ? switched.resolver : firstResolver;
}

/** Whether the ENSv2 resolver emitted one of `events` for this name itself, not for a default record. */
const usesV2Resolver = ({ v2Resolver }: NameTimeline, events: NameEvent[]): boolean =>
  events.some(
    (event) =>
      event.kind !== "resolver" &&
      event.resolver === v2Resolver &&
      (event.kind === "linked" || event.record === undefined),
  );

function valueInResolver(
  resolver: Address | undefined,
  events: NameEvent[],
  key: string,
  complete: boolean,
): string | undefined {
  const resolverEvents = events.flatMap((event) =>
    event.kind !== "resolver" && event.resolver === resolver ? event : [],
  );
  const lastLink = (kind: NameEvent["kind"]) =>
    resolverEvents.findLast((event) => event.kind === kind)?.record;
  const record = lastLink("linked") || (lastLink("default-linked") ?? lastLink("linked"));
  function read(recordKey: string): string | undefined {
    const last = resolverEvents.findLast(
      (event) => event.record === record && (event.kind === "cleared" || setsKey(event, recordKey)),
    );
    if (last) return last.kind === "set" ? last.value : "";
    return record !== undefined && complete ? "" : undefined;
  }
  const value = read(key);
  if (key !== ADDR_KEY || record === undefined) return value;
  const address = value === "" ? (read(DEFAULT_ADDR_KEY) ?? "") : value;
  return address === zeroAddress ? "" : address;
}
