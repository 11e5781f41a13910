import { isLocalNetwork } from "./descriptor";
import { readTitle } from "./ens-names";
import { readRecord } from "./ens-records";
import { isRefusedByProvider } from "./errors";
import type { Position } from "./logs";
import { lowerCase } from "./name-events";
import type { Ledger } from "./network";
import { changePositions, type Timeline, valueBeforeV2, valueFromEvents } from "./record-timeline";
import { extendTimelines, type KnownTimeline } from "./timeline-reader";

/** `confirmed` is false if the past value could not be read. `value` is then a best guess. */
export type PastValue = { value: string | undefined; confirmed: boolean };

export type RecordChange = Position & { value: string };

/** If reading a name's events would take more queries than this, a historical call is tried first. */
const MANY_QUERIES = 500;

/**
 * Reads and caches past values of ENS records. Concurrent lookups share two log queries, and a later lookup
 * reads only the new blocks.
 */
export class RecordHistory {
  readonly #ledger: Ledger;
  readonly #known = new Map<string, KnownTimeline>();
  // Two queues, so that loading a new name's whole history does not delay updates of cached names.
  readonly #learn = gathering((names, head) => this.#extend(names, head), nextTick);
  readonly #update = gathering((names, head) => this.#extend(names, head));

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** Returns a copy without the events after `block`. */
  upTo(block: number): RecordHistory {
    const copy = new RecordHistory(this.#ledger);
    for (const [name, known] of this.#known) {
      const events = known.events.filter((event) => event.block <= block);
      copy.#known.set(name, { ...known, events, through: Math.min(known.through, block) });
    }
    return copy;
  }

  forget(name: string): void {
    this.#known.delete(name);
  }

  /** The value just before `position`: from events, else from a historical call, else the current value. */
  async valueAt(name: string, key: string, position: Position, head: number): Promise<PastValue> {
    const { facts, logSpan } = this.#ledger;
    if (!this.#known.has(name) && (head - facts.fromBlock) / logSpan.blocks > MANY_QUERIES) {
      const value = await readRecord(this.#ledger, name, key, position.block).catch(() => undefined);
      if (value) return { value, confirmed: true };
    }
    const timeline = await this.#timeline(name, head);
    const fromEvents = valueFromEvents(timeline, key, position);
    if (fromEvents !== undefined) return { value: fromEvents || undefined, confirmed: true };
    try {
      return { value: await readRecord(this.#ledger, name, key, position.block), confirmed: true };
    } catch (error) {
      // Most nodes refuse historical calls, so guess. An outage is rethrown, for the caller to retry.
      if (!isRefusedByProvider(error)) throw error;
      const likely = valueBeforeV2(timeline, key, position) ?? (await readRecord(this.#ledger, name, key));
      return { value: likely || undefined, confirmed: false };
    }
  }

  /** Each change of the record, oldest first. An empty value is the record being unset. */
  async changes(name: string, key: string, head: number): Promise<RecordChange[]> {
    const timeline = await this.#timeline(name, head);
    const positions = changePositions(timeline, key);
    const [today, ...values] = await Promise.all(
      [endOfBlock(head), ...positions.map(justAfter)].map((at) => this.valueAt(name, key, at, head)),
    );
    const known = positions.flatMap((at, index) => {
      const { value = "", confirmed } = values[index] ?? {};
      return confirmed || valueBeforeV2(timeline, key, justAfter(at)) !== undefined ? { ...at, value } : [];
    });
    // For a resolver that emits no events, only the current value is known. Date it at the last known event.
    const all = [...known, { ...(positions.at(-1) ?? { block: 0, index: 0 }), value: today?.value ?? "" }];
    return all.filter(({ value }, index) => value !== (all[index - 1]?.value ?? ""));
  }

  async #timeline(name: string, head: number): Promise<Timeline> {
    const known = this.#known.get(name);
    if (known && known.through >= head) return known;
    await (known ? this.#update : this.#learn)(name, head);
    return this.#timeline(name, head);
  }

  /** Drops a cached timeline if the name's ENSv2 resolver has changed. No event that we read shows this. */
  async #forgetIfMoved(name: string): Promise<void> {
    const known = this.#known.get(name);
    if (!known || isLocalNetwork(this.#ledger.facts)) return;
    const title = await readTitle(this.#ledger, name);
    if ((title.kind === "v2" ? lowerCase(title.resolver) : undefined) !== known.v2Resolver) this.forget(name);
  }

  async #extend(asked: string[], head: number): Promise<void> {
    await Promise.all(asked.map((name) => this.#forgetIfMoved(name)));
    const stale = asked
      .map((name) => ({ name, known: this.#known.get(name) }))
      .filter(({ known }) => !known || known.through < head);
    if (stale.length === 0) return;
    const timelines = await extendTimelines(this.#ledger, stale, head);
    for (const [index, { name }] of stale.entries()) {
      const timeline = timelines[index];
      if (timeline) this.#known.set(name, timeline);
      else this.forget(name);
    }
  }
}

const nextTick = (): Promise<void> => new Promise((resolve) => setTimeout(resolve));

/** Runs one `load` at a time, batching all the names that were requested since the last one began. */
function gathering(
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

export const endOfBlock = (block: number): Position => ({ block, index: Number.MAX_SAFE_INTEGER });

const justAfter = ({ block, index }: Position): Position => ({ block, index: index + 1 });
