import { LRUCache } from "lru-cache";
import { MAX_TURNS_PER_SYNC, type TurnWrite } from "@/lib/api/activity";
import {
  isOpenState,
  markInterrupted,
  subjectOf,
  type TurnDetail,
  type TurnSummary,
} from "@/lib/client/activity/turn";
import { sealValue } from "@/lib/client/store/sealed-store";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { TURN_RECORDS } from "../state/collections";
import type { TurnRecord } from "./turn-record";

/** A request stays under 1 MiB, which is the default limit of nginx. */
const MAX_BATCH_LENGTH = 900_000;
const MAX_DETAIL_BYTES = 350_000;
/** Added to the version of a turn that began, so that another runner's note that it was skipped cannot replace it. */
const BEGUN_RANK = 2 ** 44;

type SavedRecord = { summary: TurnSummary; detail: TurnDetail; savedAt: number };

const lengthOf = ({ summary, detail }: TurnWrite): number =>
  summary.ciphertext.length + detail.ciphertext.length;

function shrinkToFit(detail: TurnDetail): TurnDetail {
  if (Buffer.byteLength(JSON.stringify(detail)) <= MAX_DETAIL_BYTES) return detail;
  const halve = (text: string) => (text.length > 20 ? `${text.slice(0, text.length / 2)}…` : text);
  const { prompt, text, log } = detail;
  const spans = detail.spans.map(({ name, input, output, ...span }) => ({
    ...span,
    name: halve(name),
    input: input && halve(input),
    output: output && halve(output),
  }));
  return shrinkToFit({ prompt: halve(prompt), text: halve(text), log: halve(log), spans });
}

/** Keeps each record in the journal until it has ended and the console has it. */
export class RecordStore {
  /** The time of each record that the console lacks, by its id. */
  readonly #unsent = new Map<string, number>();
  readonly #saved = new Set<string>();
  /** Records that have just ended, ready to be sent. Sealing a whole batch at once would hold up other turns. */
  readonly #recent = new LRUCache<string, TurnWrite>({
    maxSize: MAX_BATCH_LENGTH,
    sizeCalculation: lengthOf,
  });
  #lastTime = 0;

  constructor(readonly journal: SqliteStore) {}

  get hasUnsent(): boolean {
    return this.#unsent.size > 0;
  }

  get hasFullBatch(): boolean {
    return this.#unsent.size >= MAX_TURNS_PER_SYNC;
  }

  has(id: string): boolean {
    return this.#saved.has(id);
  }

  /** Ends the records that an earlier run left open, and returns those of the turns that were cut off. */
  recover(): TurnSummary[] {
    return this.journal.ids(TURN_RECORDS).flatMap((id) => {
      const saved = this.journal.get<SavedRecord>(TURN_RECORDS, id);
      if (!saved) return [];
      const { summary, detail, savedAt } = saved;
      this.#lastTime = Math.max(this.#lastTime, savedAt);
      if (!isOpenState(summary.state)) this.#noteSaved(id, savedAt);
      else if (summary.state === "queued") {
        const error = "Its runner stopped before it began.";
        this.save([
          { detail, summary: { ...summary, state: "skipped", endedAt: savedAt, error, note: undefined } },
        ]);
      } else {
        const { detail: ended, ...interrupted } = markInterrupted({ ...summary, detail }, savedAt);
        this.save([{ summary: interrupted, detail: ended }]);
        return interrupted;
      }
      return [];
    });
  }

  save(records: Pick<TurnRecord, "summary" | "detail">[]): void {
    if (records.length === 0) return;
    const savedAt = Math.max(Date.now(), this.#lastTime + 1);
    this.#lastTime = savedAt;
    const values = records.map(({ summary, detail }) => [summary.id, { summary, detail, savedAt }] as const);
    this.journal.putAll(TURN_RECORDS, values, { sync: false });
    for (const [id, saved] of values) {
      this.#noteSaved(id, savedAt);
      if (isOpenState(saved.summary.state)) this.#recent.delete(id);
      else this.#recent.set(id, this.#seal(saved));
    }
  }

  /** The next records to send, and a function to call once the console has them. */
  nextBatch(): { turns: TurnWrite[]; acknowledge(): void } {
    const [turns, times]: [TurnWrite[], number[]] = [[], []];
    let length = 0;
    for (const [id, time] of this.#unsent) {
      if (turns.length === MAX_TURNS_PER_SYNC) break;
      const turn = this.#recent.get(id) ?? this.#load(id);
      // In a long outage, the journal's limit evicts the oldest records.
      if (!turn) this.#unsent.delete(id);
      else {
        length += lengthOf(turn);
        if (length > MAX_BATCH_LENGTH && turns.length > 0) break;
        turns.push(turn);
        times.push(time);
      }
    }
    const acknowledge = () => {
      const current = turns.filter(({ id }, index) => this.#unsent.get(id) === times[index]);
      for (const { id } of current) this.#unsent.delete(id);
      this.forget(current.flatMap(({ id, endedAt }) => (endedAt === undefined ? [] : id)));
    };
    return { turns, acknowledge };
  }

  forget(ids: string[]): void {
    for (const id of ids) {
      this.#unsent.delete(id);
      this.#recent.delete(id);
    }
    const saved = ids.filter((id) => this.#saved.delete(id));
    if (saved.length > 0) this.journal.delete(TURN_RECORDS, saved, { sync: false });
  }

  #load(id: string): TurnWrite | undefined {
    const saved = this.journal.get<SavedRecord>(TURN_RECORDS, id);
    return saved && this.#seal(saved);
  }

  #noteSaved(id: string, time: number): void {
    this.#saved.add(id);
    this.#unsent.set(id, time);
  }

  #seal({ summary, detail, savedAt }: SavedRecord): TurnWrite {
    const { id, startedAt, beganAt, endedAt } = summary;
    const { identity } = this.journal;
    return {
      id,
      startedAt,
      endedAt,
      subject: subjectOf(id),
      version: savedAt + (beganAt === undefined ? 0 : BEGUN_RANK),
      summary: sealValue(identity, summary),
      detail: sealValue(identity, { id, ...shrinkToFit(detail) }),
    };
  }
}
