import { createHash } from "node:crypto";
import { partsAsText } from "@/lib/a2a/task/prompt";
import type { TaskTurn, WorkerEvent } from "@/lib/a2a/task/worker-protocol";
import type { LinkedReport, TurnOffer } from "@/lib/api/runners";
import { getOrCreate } from "@/lib/client/store/get-or-create";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import {
  JOURNAL_LIMITS,
  METADATA_COLLECTION,
  RESULTS_COLLECTION,
  RESUMABLE_TURNS,
  TURNS_COLLECTION,
} from "../../state/collections";
import type { RunnerPresence } from "../../state/presence";

const ALREADY_RUN =
  "This task was begun before the console was restored from a backup, and its result was not kept. It is not run a second time.";
const MAY_HAVE_RUN =
  "The console was restored from a backup, and this task may have been done since. It is not run, so that it cannot run twice. Send it again if it is still wanted.";

type StartedTurn = { lease: string; at: number };

/** Identifies one offer of a turn to a runner. */
export const turnKey = ({ taskId, lease }: Pick<TaskTurn, "taskId" | "lease">): string =>
  `${taskId} ${lease}`;

/** Includes a repeat count, because the same message sent again later in a task is a new turn. */
function messageKey({ taskId, messageId, parts, history }: TaskTurn): string {
  const text = partsAsText(parts);
  const repeats = history.filter((line) => line.role === "user" && line.text === text).length;
  const digest = createHash("sha256").update(JSON.stringify([messageId, repeats, text]));
  return `${taskId} ${digest.digest("base64url").slice(0, 16)}`;
}

export const failureEvent = (reason: string): WorkerEvent => ({ type: "finish", state: "failed", reason });

/** Records started turns and their results, so that none runs twice after the console is restored. */
export class TurnJournal {
  /** Before this time, the journal was written by a version that recorded no turns. */
  readonly #since: number;
  readonly #groups = new Map<string, { rows: [string, unknown][]; saved: Promise<boolean> }>();

  constructor(
    readonly journal: SqliteStore,
    readonly presence: RunnerPresence,
  ) {
    const stored = journal.get<number>(METADATA_COLLECTION, "turnsRecordedSince");
    this.#since = stored ?? (presence.isFirstRun ? 0 : presence.roster.now);
    if (stored === undefined) journal.put(METADATA_COLLECTION, "turnsRecordedSince", this.#since);
  }

  /** Returns false if the journal could not be written. */
  begin(turn: TaskTurn): Promise<boolean> {
    const begun: StartedTurn = { lease: turn.lease, at: this.presence.roster.now };
    return this.#putWithOthers(TURNS_COLLECTION, messageKey(turn), begun);
  }

  /** The turns that `keepOffer` was called for, and `forgetOffer` was not. */
  get keptOffers(): TurnOffer[] {
    return this.journal
      .ids(RESUMABLE_TURNS)
      .flatMap((id) => this.journal.get<TurnOffer>(RESUMABLE_TURNS, id) ?? []);
  }

  keepOffer(turn: TurnOffer): void {
    this.journal.put(RESUMABLE_TURNS, turnKey(turn), turn);
  }

  forgetOffer(turn: TurnOffer): void {
    this.journal.delete(RESUMABLE_TURNS, turnKey(turn));
  }

  async saveResult(turn: TaskTurn, reports: LinkedReport[]): Promise<void> {
    const id = turnKey(turn);
    // Drop a result that cannot be written, so that it does not block smaller writes that would fit.
    if (!(await this.#putWithOthers(RESULTS_COLLECTION, id, reports)))
      this.journal.delete(RESULTS_COLLECTION, id);
  }

  /** A finished turn's output and end, as they were reported. */
  resultOf(turn: Pick<TaskTurn, "taskId" | "lease">): LinkedReport[] | undefined {
    return this.journal.get(RESULTS_COLLECTION, turnKey(turn));
  }

  /** The events to report in place of running a turn that has already run, or may have. */
  substituteFor(offer: TurnOffer): WorkerEvent[] | undefined {
    const begun = this.journal.get<StartedTurn>(TURNS_COLLECTION, messageKey(offer));
    if (begun)
      return this.resultOf({ ...offer, ...begun })?.map(({ news }) => news) ?? [failureEvent(ALREADY_RUN)];
    const queuedAt = offer.queuedBeforeRestore;
    if (queuedAt === undefined) return undefined;
    const unknown =
      queuedAt < Math.max(this.#since, this.#prunedBefore()) || this.presence.mayLackRecordOf(queuedAt);
    return unknown ? [failureEvent(MAY_HAVE_RUN)] : undefined;
  }

  /** Turns begin and end in groups, so the rows of one tick share a transaction. It ends before any I/O does. */
  #putWithOthers(collection: string, id: string, value: unknown): Promise<boolean> {
    const group = getOrCreate(this.#groups, collection, () => {
      const rows: [string, unknown][] = [];
      const saved = new Promise((resolve) => process.nextTick(resolve)).then(() => {
        this.#groups.delete(collection);
        return this.journal.putAll(collection, rows, { sync: false });
      });
      return { rows, saved };
    });
    group.rows.push([id, value]);
    return group.saved;
  }

  #prunedBefore(): number {
    const ids = this.journal.ids(TURNS_COLLECTION);
    const full = ids.length >= (JOURNAL_LIMITS[TURNS_COLLECTION]?.rows ?? Infinity);
    return full ? (this.journal.get<StartedTurn>(TURNS_COLLECTION, ids[0] ?? "")?.at ?? Infinity) : 0;
  }
}
