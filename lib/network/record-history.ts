import type { Address } from "viem";
import { namehash } from "viem/ens";
import { readTitle, sameAddress } from "./ens-names";
import { readRecord } from "./ens-records";
import { isRefusedByProvider } from "./errors";
import { isRecent } from "./log-retention";
import { comparePositions, type Position } from "./logs";
import { lowerCase, readRecordChanges, readResolverSwitches } from "./name-events";
import type { Ledger } from "./network";
import { changePositions, type Timeline, valueFromEvents } from "./record-timeline";

/** `confirmed` is false where the past could not be read, and `value` is today's. */
export type PastValue = { value: string | undefined; confirmed: boolean };

export type RecordChange = Position & { value: string };

/** The registry's events say nothing true of an ENSv2 name, so its resolver is asked for again at each new block. */
type Known = Timeline & { through: number; v2: boolean };

/** Past this many queries for a name's events, a call at the block is tried first. */
const MANY_QUERIES = 500;

/**
 * What names' records were in the past. Names that are asked about together share two log queries,
 * and a later question reads only the blocks since.
 */
export class RecordHistory {
  readonly #ledger: Ledger;
  readonly #known = new Map<string, Known>();
  // Apart, so that reading a new name's whole past does not delay the known ones.
  readonly #learn = gathering((names, head) => this.#extend(names, head), nextTick);
  readonly #update = gathering((names, head) => this.#extend(names, head));

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** A copy that knows nothing of the blocks after `block`. */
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

  /** The value just before `position`: from events, else from a call at that block, else today's. */
  async valueAt(name: string, key: string, position: Position, head: number): Promise<PastValue> {
    const { facts, logSpan } = this.#ledger;
    if (!this.#known.has(name) && (head - facts.fromBlock) / logSpan.blocks > MANY_QUERIES) {
      const value = await readRecord(this.#ledger, name, key, position.block).catch(() => undefined);
      if (value) return { value, confirmed: true };
    }
    const fromEvents = valueFromEvents(await this.#timeline(name, head), key, position);
    if (fromEvents !== undefined) return { value: fromEvents || undefined, confirmed: true };
    try {
      return { value: await readRecord(this.#ledger, name, key, position.block), confirmed: true };
    } catch (error) {
      // Most nodes keep no old state. A node that did not answer at all is asked again later.
      if (!isRefusedByProvider(error)) throw error;
      return { value: await readRecord(this.#ledger, name, key), confirmed: false };
    }
  }

  /** Each change of the record, oldest first. An empty value is the record being unset. */
  async changes(name: string, key: string, head: number): Promise<RecordChange[]> {
    const positions = changePositions(await this.#timeline(name, head), key);
    const [today, ...values] = await Promise.all(
      [endOfBlock(head), ...positions.map(justAfter)].map((at) => this.valueAt(name, key, at, head)),
    );
    const known = positions.flatMap((at, index) =>
      values[index]?.confirmed ? { ...at, value: values[index].value ?? "" } : [],
    );
    // A resolver that announces nothing shows only today's value, which dates from its last known event.
    const all = [...known, { ...(positions.at(-1) ?? { block: 0, index: 0 }), value: today?.value ?? "" }];
    return all.filter(({ value }, index) => value !== (all[index - 1]?.value ?? ""));
  }

  async #timeline(name: string, head: number): Promise<Timeline> {
    const known = this.#known.get(name);
    if (known && known.through >= head) return known;
    await (known ? this.#update : this.#learn)(name, head);
    return this.#timeline(name, head);
  }

  async #forgetIfMoved(name: string): Promise<void> {
    const known = this.#known.get(name);
    if (known?.v2 && !sameAddress((await readTitle(this.#ledger, name)).resolver, known.firstResolver))
      this.forget(name);
  }

  async #extend(asked: string[], head: number): Promise<void> {
    const ledger = this.#ledger;
    const start = ledger.facts.fromBlock;
    await Promise.all(asked.map((name) => this.#forgetIfMoved(name)));
    const stale = asked
      .map((name) => ({ name, node: namehash(name), known: this.#known.get(name) }))
      .filter(({ known }) => !known || known.through < head);
    if (stale.length === 0) return;
    const nodes = stale.map(({ node }) => node);
    const from = Math.min(...stale.map(({ known }) => (known ? known.through + 1 : start)));
    const before = stale.flatMap(({ known }) =>
      known ? [known.firstResolver, ...known.events.map(({ resolver }) => resolver)] : [],
    );
    // Most names use the network's own resolver, and asking it at once saves a round trip.
    const likely = from === start ? ledger.facts.contracts.ensResolver : undefined;
    const changesOf = (resolvers: (Address | undefined)[], since: number) => {
      const distinct = [...new Set(resolvers.flatMap((resolver) => (resolver ? lowerCase(resolver) : [])))];
      return readRecordChanges(ledger, { resolvers: distinct, nodes }, { from: since, to: head });
    };
    const [switches, titles, recent] = await Promise.all([
      readResolverSwitches(ledger, nodes, { from, to: head }),
      Promise.all(stale.map(({ name, known }) => (known ? undefined : readTitle(ledger, name)))),
      changesOf([...before, likely], from),
    ]);
    // A newly chosen resolver may have held records since long before the switch.
    const added = [...titles, ...switches]
      .map((source) => source?.resolver)
      .filter((resolver) => resolver && !sameAddress(resolver, likely));
    const changesFrom = added.length > 0 ? start : from;
    const found = [
      ...switches,
      ...(added.length > 0 ? await changesOf([...before, likely, ...added], start) : recent),
    ];

    const partial = ledger.retention.missing && !isRecent(ledger, { from: changesFrom, to: head });

    stale.forEach(({ name, node, known }, index) => {
      // A change may be among the logs that were dropped since, so the known events no longer give today's value.
      if (partial && known) {
        this.forget(name);
        return;
      }
      const kept =
        known?.events.filter(({ kind, block }) => block < (kind === "resolver" ? from : changesFrom)) ?? [];
      const v2 = known?.v2 ?? titles[index]?.kind === "v2";
      const own = found.filter((event) => event.node === node && !(v2 && event.kind === "resolver"));
      const events = [...kept, ...own].sort(comparePositions);
      const resolver = events.some(({ kind }) => kind === "resolver") ? undefined : titles[index]?.resolver;
      const firstResolver = known ? known.firstResolver : resolver && lowerCase(resolver);
      const complete = known?.complete ?? (start === 0 && !v2 && !partial);
      this.#known.set(name, { events, firstResolver, complete, through: head, v2 });
    });
  }
}

const nextTick = (): Promise<void> => new Promise((resolve) => setTimeout(resolve));

/** Runs one `load` at a time, for all the names that were asked for since the last one began. */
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
