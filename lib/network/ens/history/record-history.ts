import { afterThisTick } from "#tick";
import { sameJson } from "@/lib/protocol/canonical-json";
import { isLocalNetwork } from "../../config";
import { isRefusedByProvider } from "../../errors";
import type { ChainClient } from "../../network";
import type { ChainPosition } from "../../rpc/logs";
import { readRegistration } from "../names";
import { readRecord } from "../records";
import { type CachedTimeline, extendTimelines } from "./extend-timelines";
import { lowerCaseAddress } from "./name-events";
import {
  type NameEvent,
  type NameTimeline,
  recordChangePositions,
  valueBeforeV2,
  valueFromEvents,
} from "./timeline";

/** `confirmed` is false if the past value could not be read. `value` is then a best guess. */
export type PastRecordValue = { value: string | undefined; confirmed: boolean };

export type RecordChange = ChainPosition & { value: string };

type PastChanges = { changes: RecordChange[]; lastPosition: ChainPosition; expiresAt: number };
type KnownChanges = { past: PastChanges; current: string; changes: RecordChange[] };

/** A past value that a node has refused is asked for again after this long, since another node may have it. */
const UNCONFIRMED_TTL_MS = 10_000;

/** If reading a name's events would take more queries than this, a historical call is tried first. */
const MAX_EVENT_QUERIES = 500;

/**
 * Reads and caches past values of ENS records. Concurrent lookups share two log queries, and a later lookup
 * reads only the new blocks.
 */
export class RecordHistory {
  readonly #chain: ChainClient;
  readonly #timelines = new Map<string, CachedTimeline>();
  /** By a timeline's events, and then by the record's key. */
  readonly #changes = new WeakMap<NameEvent[], Map<string, KnownChanges>>();
  // Two queues, so that loading a new name's whole history does not delay updates of cached names.
  readonly #loadNew = batchByName(
    (names, head) => this.#extend(names, head),
    () => new Promise(afterThisTick),
  );
  readonly #loadCached = batchByName((names, head) => this.#extend(names, head));

  constructor(chain: ChainClient) {
    this.#chain = chain;
  }

  /** Returns a copy without the events after `block`. */
  upTo(block: number): RecordHistory {
    const copy = new RecordHistory(this.#chain);
    for (const [name, known] of this.#timelines) {
      const events = known.events.filter((event) => event.block <= block);
      copy.#timelines.set(name, { ...known, events, through: Math.min(known.through, block) });
    }
    return copy;
  }

  forget(name: string): void {
    this.#timelines.delete(name);
  }

  /** The value just before `position`: from events, else from a historical call, else the current value. */
  async valueAt(name: string, key: string, position: ChainPosition, head: number): Promise<PastRecordValue> {
    const { config, logWindow } = this.#chain;
    if (!this.#timelines.has(name) && (head - config.fromBlock) / logWindow.blocks > MAX_EVENT_QUERIES) {
      const value = await readRecord(this.#chain, name, key, position.block).catch(() => undefined);
      if (value) return { value, confirmed: true };
    }
    return this.#valueIn(await this.#timeline(name, head), name, key, position);
  }

  /** `pastCall` is the call for the value at `position`, if that has been made already. */
  async #valueIn(
    timeline: NameTimeline,
    name: string,
    key: string,
    position: ChainPosition,
    pastCall?: Promise<string | undefined>,
  ): Promise<PastRecordValue> {
    const fromEvents = valueFromEvents(timeline, key, position);
    if (fromEvents !== undefined) return { value: fromEvents || undefined, confirmed: true };
    try {
      return {
        value: await (pastCall ?? readRecord(this.#chain, name, key, position.block)),
        confirmed: true,
      };
    } catch (error) {
      // Most nodes refuse historical calls, so guess. An outage is rethrown, for the caller to retry.
      if (!isRefusedByProvider(error)) throw error;
      const bestGuess = valueBeforeV2(timeline, key, position) ?? (await readRecord(this.#chain, name, key));
      return { value: bestGuess || undefined, confirmed: false };
    }
  }

  /**
   * Each change of the record, oldest first. An empty value is the record being unset. It returns the same
   * array until the name has a new event, so callers can keep what they derive from it.
   */
  async changes(name: string, key: string, head: number): Promise<RecordChange[]> {
    const before = this.#timelines.get(name);
    // If events have not told this record's value so far, it is read in the same round trip as the new ones.
    const needsCall = before && valueFromEvents(before, key, endOfBlock(head)) === undefined;
    const early = needsCall ? readRecord(this.#chain, name, key, head) : undefined;
    early?.catch(() => {});
    const timeline = await this.#timeline(name, head);
    // A reader of a later block may have extended the timeline.
    const isAhead = (timeline.events.at(-1)?.block ?? 0) > head;
    const byKey = this.#changes.get(timeline.events) ?? new Map<string, KnownChanges>();
    this.#changes.set(timeline.events, byKey);
    const kept = isAhead ? undefined : byKey.get(key);
    const [{ value: current = "" }, past] = await Promise.all([
      this.#valueIn(timeline, name, key, endOfBlock(head), early),
      kept && Date.now() < kept.past.expiresAt ? kept.past : this.#readPast(name, key, head, timeline),
    ]);
    if (kept?.past === past && kept.current === current) return kept.changes;
    // For a resolver that emits no events, only the current value is known. Date it at the last known event.
    const all = [...past.changes, { ...past.lastPosition, value: current }];
    const found = all.filter(({ value }, index) => value !== (all[index - 1]?.value ?? ""));
    const changes = kept && sameJson(kept.changes, found) ? kept.changes : found;
    if (!isAhead) byKey.set(key, { past, current, changes });
    return changes;
  }

  async #readPast(name: string, key: string, head: number, timeline: NameTimeline): Promise<PastChanges> {
    const positions = recordChangePositions(timeline, key).filter(({ block }) => block <= head);
    const values = await Promise.all(positions.map((at) => this.valueAt(name, key, justAfter(at), head)));
    const changes = positions.flatMap((at, index) => {
      const { value = "", confirmed } = values[index] ?? {};
      return confirmed || valueBeforeV2(timeline, key, justAfter(at)) !== undefined ? { ...at, value } : [];
    });
    const expiresAt = values.every(({ confirmed }) => confirmed) ? Infinity : Date.now() + UNCONFIRMED_TTL_MS;
    return { changes, expiresAt, lastPosition: positions.at(-1) ?? { block: 0, index: 0 } };
  }

  async #timeline(name: string, head: number): Promise<NameTimeline> {
    const known = this.#timelines.get(name);
    if (known && known.through >= head) return known;
    await (known ? this.#loadCached : this.#loadNew)(name, head);
    return this.#timeline(name, head);
  }

  /** Drops a cached timeline if the name's ENSv2 resolver has changed. No event that we read shows this. */
  async #forgetIfMoved(name: string): Promise<void> {
    const known = this.#timelines.get(name);
    if (!known || isLocalNetwork(this.#chain.config)) return;
    const registration = await readRegistration(this.#chain, name);
    const v2Resolver = registration.kind === "v2" ? lowerCaseAddress(registration.resolver) : undefined;
    if (v2Resolver !== known.v2Resolver) this.forget(name);
  }

  async #extend(names: string[], head: number): Promise<void> {
    await Promise.all(names.map((name) => this.#forgetIfMoved(name)));
    const stale = names
      .map((name) => ({ name, known: this.#timelines.get(name) }))
      .filter(({ known }) => !known || known.through < head);
    if (stale.length === 0) return;
    const timelines = await extendTimelines(this.#chain, stale, head);
    for (const [index, { name }] of stale.entries()) {
      const timeline = timelines[index];
      if (timeline) this.#timelines.set(name, timeline);
      else this.forget(name);
    }
  }
}

/** Runs one `load` at a time, batching all the names that were requested since the last one began. */
function batchByName(
  load: (names: string[], head: number) => Promise<void>,
  wait?: () => Promise<void>,
): (name: string, head: number) => Promise<void> {
  let last: Promise<unknown> = Promise.resolve();
  let next: { names: Set<string>; head: number; done: Promise<void> } | undefined;
  function begin(): Promise<void> {
    const { names = [], head = 0 } = next ?? {};
    next = undefined;
    return load([...names], head);
  }
  return (name, head) => {
    next ??= { names: new Set(), head, done: last.then(wait).then(begin) };
    last = next.done.catch(() => {});
    next.names.add(name);
    next.head = Math.max(next.head, head);
    return next.done;
  };
}

export const endOfBlock = (block: number): ChainPosition => ({ block, index: Number.MAX_SAFE_INTEGER });

const justAfter = ({ block, index }: ChainPosition): ChainPosition => ({ block, index: index + 1 });
