import { namehash } from "viem/ens";
import { readResolver } from "./ens-names";
import { readRecord } from "./ens-records";
import { isRefusedByNode } from "./errors";
import { comparePositions, type Position } from "./logs";
import { lowerCase, readRecordChanges, readResolverSwitches } from "./name-events";
import type { Ledger } from "./network";
import { changePositions, type Timeline, valueFromEvents } from "./record-timeline";

/** `confirmed` is false where the past could not be read, and `value` is today's. */
export type PastValue = { value: string | undefined; confirmed: boolean };

export type RecordChange = Position & { value: string };

type Known = Timeline & { through: number };

/**
 * What names' records were in the past. Names that are asked about in one tick share two log queries,
 * and a later question reads only the blocks since.
 */
export class RecordHistory {
  readonly #ledger: Ledger;
  readonly #known = new Map<string, Known>();
  #gathering: { names: Set<string>; head: number; done: Promise<void> } | undefined;
  #lastLoad: Promise<unknown> = Promise.resolve();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** The value just before `position`: from events, else from a call at that block, else today's. */
  async valueAt(name: string, key: string, position: Position, head: number): Promise<PastValue> {
    const fromEvents = valueFromEvents(await this.#timeline(name, head), key, position);
    if (fromEvents !== undefined) return { value: fromEvents || undefined, confirmed: true };
    try {
      return { value: await readRecord(this.#ledger, name, key, position.block), confirmed: true };
    } catch (error) {
      // Most nodes keep no old state. A node that did not answer at all is asked again later.
      if (!isRefusedByNode(error)) throw error;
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
    if (!this.#gathering) {
      const done = this.#lastLoad.then(nextTick).then(() => this.#loadGathered());
      this.#lastLoad = done.catch(() => {});
      this.#gathering = { names: new Set(), head, done };
    }
    this.#gathering.names.add(name);
    this.#gathering.head = Math.max(this.#gathering.head, head);
    await this.#gathering.done;
    return this.#timeline(name, head);
  }

  async #loadGathered(): Promise<void> {
    const { names = [], head = 0 } = this.#gathering ?? {};
    this.#gathering = undefined;
    const stale = [...names].filter((name) => (this.#known.get(name)?.through ?? -1) < head);
    const seen = stale.filter((name) => this.#known.has(name));
    await Promise.all([
      this.#extend(seen, head),
      this.#extend(
        stale.filter((name) => !seen.includes(name)),
        head,
      ),
    ]);
  }

  async #extend(names: string[], head: number): Promise<void> {
    if (names.length === 0) return;
    const ledger = this.#ledger;
    const start = ledger.facts.fromBlock;
    const nodes = names.map((name) => namehash(name));
    const from = Math.min(...names.map((name) => (this.#known.get(name)?.through ?? start - 1) + 1));
    const [switches, current] = await Promise.all([
      readResolverSwitches(ledger, nodes, { from, to: head }),
      Promise.all(names.map((name) => readResolver(ledger, name))),
    ]);
    // A newly chosen resolver may have held records since long before the switch.
    const changesFrom = switches.length > 0 ? start : from;
    const resolvers = [
      ...current,
      ...switches.map(({ resolver }) => resolver),
      ...names.flatMap((name) => this.#known.get(name)?.events.map(({ resolver }) => resolver) ?? []),
    ].flatMap((resolver) => (resolver ? [lowerCase(resolver)] : []));
    const changes = await readRecordChanges(
      ledger,
      { resolvers: [...new Set(resolvers)], nodes },
      { from: changesFrom, to: head },
    );

    const found = [...switches, ...changes];
    names.forEach((name, index) => {
      const known = this.#known.get(name);
      const kept =
        known?.events.filter(({ kind, block }) => block < (kind === "resolver" ? from : changesFrom)) ?? [];
      const events = [...kept, ...found.filter(({ node }) => node === nodes[index])].sort(comparePositions);
      const resolver = events.some(({ kind }) => kind === "resolver") ? undefined : current[index];
      const firstResolver = known ? known.firstResolver : resolver && lowerCase(resolver);
      this.#known.set(name, { events, firstResolver, complete: start === 0, through: head });
    });
  }
}

const nextTick = (): Promise<void> => new Promise((resolve) => setTimeout(resolve));

export const endOfBlock = (block: number): Position => ({ block, index: Number.MAX_SAFE_INTEGER });

const justAfter = ({ block, index }: Position): Position => ({ block, index: index + 1 });
