import { createHmac, randomUUID } from "node:crypto";
import type { Answer } from "@/lib/a2a/calling/answer";
import { findLine } from "@/lib/a2a/calling/discover";
import { cancelTask, getTask, sendMessage } from "@/lib/a2a/calling/line";
import { MAX_SENDS, PollPacer, retryPause } from "@/lib/a2a/calling/pacing";
import type { Reading } from "@/lib/a2a/calling/reading";
import { type Attempt, PeerError } from "@/lib/a2a/calling/transport";
import type { Reach } from "@/lib/a2a/guards/outgoing";
import { hasEnded, isSettled } from "@/lib/a2a/model/events";
import { explain } from "@/lib/network/errors";
import type { Ledger } from "@/lib/network/network";
import { sleep } from "@/lib/network/pacing";
import { LIMITS } from "@/lib/protocol/limits";
import type { Tables } from "../tables";
import { Errands } from "../tasks/errands";
import { readEvents, readTask, type Task } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";
import { AddressBook } from "./address-book";
import { type Progress, readCall } from "./calls";
import { flagAnswer, isGuardOn } from "./flags";

const AT_ONCE = 256;
/** If an instance dies, another takes over its outbound tasks after this long. */
const LEASE_MS = 5000;
const POLL_TIMEOUT_MS = 60_000;
/** After a task has failed, its peer is still polled for a late result for this long. */
const LATE_MS = 86_400_000;
const LATE_PAUSE_MS = 30_000;
const CANCEL_PATIENCE_MS = 600_000;
/** Attempts are a second apart, so this many outlast a restart of the database. */
const MOST_RECORDINGS = 300;

type Row = Tables["calls"];

/** The outcome of one exchange with the peer. Without `pauseMs`, no further exchange is scheduled. */
type Step = { phase: Row["phase"]; thread?: Progress; pauseMs?: number; word?: Answer; by?: "console" };

type Options = { ledger: Ledger; secret: string; reach: Reach; onError(error: unknown): void };

const failure = (note: string, reply = ""): Step => ({
  phase: "rest",
  by: "console",
  word: { state: "failed", note, reply, artifacts: [] },
});

const INTERRUPTED = failure(
  "The console stopped while it was sending this, so the peer may or may not have it.",
);

/** Sends outbound tasks and polls each until it ends. All durable state is in the database. */
export class Followers extends Errands {
  readonly topic = "calls";
  /** The tasks in progress here. A database outage can expire their leases, but must not restart them. */
  readonly #attended = new Set<string>();
  readonly #pacer = new PollPacer(() => this.log.now());

  constructor(
    log: TaskLog,
    readonly options: Options,
  ) {
    super(log, options.onError);
  }

  async startDue(): Promise<void> {
    const now = this.log.now();
    const due = await this.log.db
      .selectFrom("calls")
      .selectAll()
      .where("due_at", "<=", now)
      .where("busy_until", "<=", now)
      .orderBy("due_at")
      .limit(AT_ONCE - this.busy)
      .execute();
    for (const { task_id, lease } of due) {
      if (this.#attended.has(task_id)) continue;
      const row = await this.#held({ task_id, lease })
        .where("due_at", "<=", now)
        .where("busy_until", "<=", now)
        .set({ lease: randomUUID(), busy_until: now + LEASE_MS })
        .returningAll()
        .executeTakeFirst();
      if (!row) continue;
      this.#attended.add(task_id);
      // A send gets a long time-out, because some peers keep the request open until the work is done.
      this.start(row.phase === "send" ? LATE_MS : POLL_TIMEOUT_MS, (control) =>
        this.#attend(row, control).finally(() => this.#attended.delete(task_id)),
      );
    }
  }

  #held({ task_id, lease }: Pick<Row, "task_id" | "lease">, db = this.log.db) {
    return db.updateTable("calls").where("task_id", "=", task_id).where("lease", "=", lease);
  }

  async #attend(row: Row, control: AbortController): Promise<void> {
    const { db, now } = this.log;
    const task = await readTask(db, row.task_id);
    const renewing = setInterval(async () => {
      try {
        await this.#held(row)
          .set({ busy_until: now() + LEASE_MS })
          .execute();
        // The abort is delayed, so that a fast peer can return its task id and then receive the cancel.
        const { state, statusAt = 0 } = (await readTask(db, row.task_id))?.life ?? {};
        if (row.phase === "send" && state === "canceled" && now() - statusAt > LEASE_MS) control.abort();
      } catch (error) {
        this.onError(error);
      }
    }, LEASE_MS / 4);
    try {
      await this.#keep(row, task ? await this.#step(row, task, control.signal) : { phase: "rest" });
    } finally {
      clearInterval(renewing);
    }
  }

  async #step(row: Row, task: Task, signal: AbortSignal): Promise<Step> {
    const { state, endedAt } = task.life;
    const thread: Progress = JSON.parse(row.thread);
    const overdueMs = this.log.now() - (endedAt ?? Infinity);
    if (row.phase === "sending") return INTERRUPTED;
    const unsent = row.phase === "send" && hasEnded(state) && !thread.taskId;
    if (unsent || overdueMs > (state === "canceled" ? CANCEL_PATIENCE_MS : LATE_MS)) return { phase: "rest" };
    const sends = row.phase === "send" && !hasEnded(state);
    let left = false;
    try {
      const book = new AddressBook({ ...this.options, db: this.log.db }, task.endpointId);
      const senderKey = createHmac("sha256", this.options.secret)
        .update(`sender ${task.endpointId}`)
        .digest();
      const reach = { ...this.options.reach, senderKey };
      if (!sends && thread.line) {
        // A peer that has been removed is still polled, without its token.
        const credential = await book.credentialOf(task.peer);
        const asking = [thread.line, thread, { ...reach, credential, signal }] as const;
        if (state !== "canceled") return stepOf(row, task, thread, await getTask(...asking), this.#pacer);
        await cancelTask(...asking);
      }
      if (!sends) return { phase: "rest" };
      const target = await book.find(row.peer);
      if ("unknown" in target) return failure(target.unknown);
      const attempt: Attempt = { ...reach, credential: target.credential, signal };
      const line = thread.line ?? (await findLine(target.url, attempt));
      const message = (await readEvents(this.log.db, task.id)).findLast((event) => event.type === "message");
      const { numUpdatedRows } = await this.#held(row).set({ phase: "sending" }).executeTakeFirst();
      if (numUpdatedRows === 0n) return { phase: "rest" };
      left = true;
      const sent = await sendMessage(line, message?.message.parts ?? [], thread, attempt);
      return stepOf(row, task, { ...thread, line: sent.line }, sent.reading, this.#pacer);
    } catch (error) {
      const fromPeer = error instanceof PeerError;
      const { status, passing = !fromPeer, retryAfterMs } = fromPeer ? error : ({} as Partial<PeerError>);
      const retryMs = retryPause({ status, retryAfterMs }, row.polls);
      const again = { phase: row.phase, pauseMs: this.#pacer.pause(thread.line, row.polls, retryMs) };
      if (this.stopped) return left ? INTERRUPTED : again;
      // Only a 429 proves that the peer did not take a message. Local errors before a send are retried.
      const untaken = status === 429 || (!fromPeer && !left);
      return (sends ? untaken && row.polls < MAX_SENDS : passing) ? again : failure(explain(error));
    }
  }

  /** Retries the write, because the peer's response may be impossible to fetch again. */
  async #keep(row: Row, step: Step): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.#record(row, step);
      } catch (error) {
        if (this.stopped || tries === MOST_RECORDINGS) throw error;
        await sleep(1000);
      }
    }
  }

  #record(row: Row, { phase, thread, pauseMs, word, by }: Step): Promise<void> {
    const found = word ? flagAnswer(word) : [];
    return this.log.write(async (batch) => {
      const task = await batch.get(row.task_id);
      const call = await readCall(batch, row.task_id);
      // Another instance may have taken over the lease, but only this one has the response to the send.
      const onlyCopy = row.phase === "send" && thread && call?.thread === row.thread;
      if (!call || (call.lease !== row.lease && !onlyCopy)) return;
      if (task && word) {
        const findings = found.length > 0 && (await isGuardOn(batch.db, task.endpointId)) ? found : [];
        task.flagged ||= findings.length > 0;
        task.dialect = thread?.line?.dialect ?? task.dialect;
        batch.change(task, (change) => change.hear({ ...word, findings }, by));
      }
      // A cancel that arrived during this exchange must still be forwarded to the peer.
      const owed = phase === "follow" && task?.life.state === "canceled" && word;
      const due_at = owed ? batch.now : pauseMs === undefined ? null : Math.round(batch.now + pauseMs);
      await this.#held(call, batch.db)
        .set({
          phase,
          thread: thread && JSON.stringify(thread),
          polls: row.polls + 1,
          due_at,
          lease: "",
          busy_until: 0,
        })
        .execute();
    });
  }
}

function stepOf(
  row: Row,
  task: Task,
  before: Progress,
  { taskId, contextId, ...word }: Reading,
  pacer: PollPacer,
): Step {
  if (Buffer.byteLength(word.reply) > LIMITS.outputBytes)
    return failure("The output passed the limit of 4 MiB.", word.reply.slice(0, LIMITS.outputBytes / 4));
  const note = word.note.slice(0, 1000);
  const thread = {
    ...before,
    taskId: taskId ?? before.taskId,
    contextId: contextId ?? before.contextId,
    note,
  };
  if (isSettled(word.state)) return { phase: hasEnded(word.state) ? "rest" : "follow", thread, word };
  const pauseMs = pacer.pause(thread.line, row.polls, hasEnded(task.life.state) ? LATE_PAUSE_MS : 0);
  return { phase: "follow", thread, pauseMs, word: note === before.note ? { ...word, note: "" } : word };
}
