import { type Address, zeroAddress } from "viem";
import { ADDR } from "./ens-records";
import { comparePositions, type Position } from "./logs";

/** Stands for the address that a record gives on every EVM chain for which it has none (ENSIP-19). */
export const DEFAULT_ADDR = "addr:default";

/** Something that happened to one name. `record` is the id under which an ENSv2 resolver keeps its values. */
export type NameEvent = Position &
  (
    | { kind: "resolver"; resolver: Address | undefined }
    /** A name that is linked to record 0, or not at all, uses the default record. */
    | { kind: "linked" | "default-linked"; resolver: Address; record: bigint }
    | { kind: "cleared"; resolver: Address; record?: bigint }
    /** `value` is missing where the resolver's event leaves it out, and empty where the record was unset. */
    | { kind: "set"; resolver: Address; record?: bigint; key: string; value?: string }
  );

export type Timeline = {
  /** In chain order. Addresses are in lower case. */
  events: NameEvent[];
  /** The resolver in the v1 registry before the first event, where it is known. */
  firstResolver: Address | undefined;
  /** Today's resolver of an ENSv2 name. No event that is read says since when. */
  v2Resolver: Address | undefined;
  /** Whether the events go back to the chain's start, so that "no event" can mean "not set". */
  complete: boolean;
};

/** A record's value just before `position` (empty if it was unset), or `undefined` if events cannot tell. */
export function valueFromEvents(timeline: Timeline, key: string, position: Position): string | undefined {
  const { events, v2Resolver, complete } = timeline;
  const before = eventsBefore(timeline, position);
  if (v2Resolver)
    return usesV2Resolver(timeline, before) ? valueIn(v2Resolver, before, key, complete) : undefined;

  const resolver = v1ResolverAfter(timeline, before);
  // A resolver that announced this record later, and not before, did not have it yet.
  const announces = events.some((event) => sets(event, key) && (!resolver || event.resolver === resolver));
  return valueIn(resolver, before, key, complete) ?? (complete && announces ? "" : undefined);
}

/** For an ENSv2 name, what the v1 registry's resolver held at a time before today's resolver knew the name. */
export function valueBeforeV2(timeline: Timeline, key: string, position: Position): string | undefined {
  const before = eventsBefore(timeline, position);
  const moved = usesV2Resolver(timeline, timeline.events) && !usesV2Resolver(timeline, before);
  return moved ? valueIn(v1ResolverAfter(timeline, before), before, key, false) : undefined;
}

/** The places at which a record may have changed. */
export function changePositions({ events }: Timeline, key: string): Position[] {
  return events
    .filter(
      (event) => event.kind !== "set" || event.key === key || (key === ADDR && event.key === DEFAULT_ADDR),
    )
    .map(({ block, index }) => ({ block, index }));
}

const eventsBefore = ({ events }: Timeline, position: Position): NameEvent[] =>
  events.filter((event) => comparePositions(event, position) < 0);

const sets = (event: NameEvent, key: string): boolean => event.kind === "set" && event.key === key;

function v1ResolverAfter({ firstResolver }: Timeline, events: NameEvent[]): Address | undefined {
  const switched = events.findLast((event) => event.kind === "resolver");
  return switched ? switched.resolver : firstResolver;
}

/** Whether `events` has one by which the ENSv2 resolver names this very name. */
const usesV2Resolver = ({ v2Resolver }: Timeline, events: NameEvent[]): boolean =>
  events.some(
    (event) =>
      event.kind !== "resolver" &&
      event.resolver === v2Resolver &&
      (event.kind === "linked" || event.record === undefined),
  );

function valueIn(
  resolver: Address | undefined,
  events: NameEvent[],
  key: string,
  complete: boolean,
): string | undefined {
  const own = events.flatMap((event) =>
    event.kind !== "resolver" && event.resolver === resolver ? event : [],
  );
  const lastLink = (kind: NameEvent["kind"]) => own.findLast((event) => event.kind === kind)?.record;
  const record = lastLink("linked") || (lastLink("default-linked") ?? lastLink("linked"));
  function read(wanted: string): string | undefined {
    const last = own.findLast(
      (event) => event.record === record && (event.kind === "cleared" || sets(event, wanted)),
    );
    if (last) return last.kind === "set" ? last.value : "";
    return record !== undefined && complete ? "" : undefined;
  }
  const value = read(key);
  if (key !== ADDR || record === undefined) return value;
  const address = value === "" ? (read(DEFAULT_ADDR) ?? "") : value;
  return address === zeroAddress ? "" : address;
}
