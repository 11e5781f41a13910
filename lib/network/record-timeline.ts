import type { Address } from "viem";
import { comparePositions, type Position } from "./logs";

/** Something that happened to one name. */
export type NameEvent = Position &
  (
    | { kind: "resolver"; resolver: Address | undefined }
    | { kind: "cleared"; resolver: Address }
    /** `value` is missing where the resolver's event leaves it out, and empty where the record was unset. */
    | { kind: "set"; resolver: Address; key: string; value?: string }
  );

export type Timeline = {
  /** In chain order. Addresses are in lower case. */
  events: NameEvent[];
  /** The resolver before the first event, where it is known. */
  firstResolver: Address | undefined;
  /** Whether the events go back to the chain's start, so that "no event" can mean "not set". */
  complete: boolean;
};

/** A record's value just before `position` (empty if it was unset), or `undefined` if events cannot tell. */
export function valueFromEvents(timeline: Timeline, key: string, position: Position): string | undefined {
  const { events, firstResolver, complete } = timeline;
  const before = events.filter((event) => comparePositions(event, position) < 0);
  const switched = before.findLast((event) => event.kind === "resolver");
  const resolver = switched ? switched.resolver : firstResolver;
  const setsKey = (event: NameEvent) => event.kind === "set" && event.key === key;

  const last = before.findLast(
    (event) => event.resolver === resolver && (event.kind === "cleared" || setsKey(event)),
  );
  if (last) return last.kind === "set" ? last.value : "";
  // A resolver that announced this record later, and not before, did not have it yet.
  const announces = events.some((event) => setsKey(event) && (!resolver || event.resolver === resolver));
  return complete && announces ? "" : undefined;
}

/** The places at which a record may have changed. */
export function changePositions({ events }: Timeline, key: string): Position[] {
  return events
    .filter((event) => event.kind !== "set" || event.key === key)
    .map(({ block, index }) => ({ block, index }));
}
