import { LIMITS } from "@/lib/protocol/limits";
import { TurnOutput, type TurnOutputOptions, type TurnOutputState } from "./guards/turn-output";
import {
  type DetachReason,
  type FinalState,
  hasEnded,
  isSettled,
  outputLimitReason,
  type PeerResult,
  RUNNER_STOPPED_REASON,
  type TaskActor,
  type TaskEvent,
  type TaskState,
} from "./task/events";
import type { Artifact } from "./task/message";
import type { ReportVerdict, WorkerEvent } from "./task/worker-protocol";

/** An offer lapses if the runner has not started the turn within this time. */
export const OFFER_TIMEOUT_MS = 10_000;

/** Applies to progress notes only. Questions and end reasons are never truncated. */
const MAX_NOTE_LENGTH = 1000;
/** Once a task has this many events, a progress note only resets its deadline, and is not stored. */
const MAX_EVENTS_FOR_PROGRESS = 10_000;

/** Characters of log stored for each turn. The runner's terminal has the whole log. */
const MAX_LOG_LENGTH = 128 * 1024;

/** A worker's claim on the current turn, with that turn's output state. It is stored as JSON. */
type Lease = TurnOutputState & {
  lease: string;
  runner: string;
  phase: "offered" | "started" | "finished";
  /** The sequence number `n` of the last report that was applied. */
  reports: number;
  bytes: number;
  /** How many characters of its log have been stored. */
  logged?: number;
  /** No pending artifact has a chunk at or before this event. */
  pendingAfter?: number;
};

/** The state that `TaskStateMachine` reads and updates. Times are Unix milliseconds. */
export type TaskRecord = {
  state: TaskState;
  /** The sequence number of the task's last event. */
  seq: number;
  /** How many messages the caller has sent. */
  turns: number;
  statusAt: number;
  endedAt: number | null;
  /** The last activity, from which the deadline counts. It is `null` while the task is settled. */
  aliveAt: number | null;
  offeredUntil: number | null;
  callerLeft: DetachReason | null;
  /** A message arrived during a turn, so another turn must follow. */
  unread: boolean;
  lease: Lease | null;
};

export const createTaskRecord = (now: number): TaskRecord => ({
  state: "queued",
  seq: 0,
  turns: 0,
  statusAt: now,
  endedAt: null,
  aliveAt: now,
  offeredUntil: null,
  callerLeft: null,
  unread: false,
  lease: null,
});

type FinishEvent = Extract<WorkerEvent, { type: "finish" }>;

export type EmailFilter = NonNullable<TurnOutputOptions["hidesAddress"]>;

const HIDES_NONE: EmailFilter = () => false;

const createLease = (leaseId: string, runner: string): Lease => ({
  lease: leaseId,
  runner,
  phase: "offered",
  reports: 0,
  held: "",
  tails: [],
  spoke: false,
  bytes: 0,
});

/**
 * Applies transitions to one task, and is the only code that changes a task's state. Each method updates
 * `record` and appends to `events`. `TaskLog` stores both in one transaction.
 */
export class TaskStateMachine {
  readonly events: TaskEvent[] = [];
  readonly record: TaskRecord;

  constructor(
    record: TaskRecord,
    readonly now: number,
    /** The outbound guard redacts no email addresses for a `local` caller. */
    readonly options: Omit<TurnOutputOptions, "hidesAddress"> & { local?: boolean } = {},
  ) {
    this.record = { ...record, lease: record.lease && { ...record.lease, tails: [...record.lease.tails] } };
  }

  /** Records a caller's message. The task must not have ended. */
  receive(event: Extract<TaskEvent, { type: "message" }>, { waits }: { waits: boolean }): void {
    const { record } = this;
    this.#emit(event);
    record.turns++;
    record.callerLeft = waits ? null : "at-once";
    if (record.state === "working") record.unread = true;
    else this.#queue();
  }

  /** Records the message of an outbound task. The peer is its worker, so the task is never queued. */
  forward(event: Extract<TaskEvent, { type: "message" }>): void {
    this.#emit(event);
    this.#emit({ type: "started", by: "peer" });
    this.record.turns++;
    this.record.callerLeft = "at-once";
    this.#setState("working");
  }

  /** Applies the peer's result to an outbound task. No guard rewrites it. */
  applyPeerResult({ state, reply, artifacts, note, findings }: PeerResult, by: TaskActor = "peer"): void {
    const { record } = this;
    if (record.aliveAt !== null) record.aliveAt = this.now;
    if (!isSettled(state)) {
      if (note && record.state === "working" && record.seq < MAX_EVENTS_FOR_PROGRESS)
        this.#emit({ type: "progress", text: note.slice(0, MAX_NOTE_LENGTH) });
      return;
    }
    const found = findings.length > 0 ? { findings } : {};
    if (reply) this.#emit({ type: "text", text: reply, last: true, ...found });
    for (const artifact of artifacts) this.#emit({ type: "artifact", artifact });
    if (hasEnded(record.state)) {
      if (reply || state === "completed") this.#emit({ type: "late", whole: state === "completed" });
      return;
    }
    const reason = note || undefined;
    if (hasEnded(state)) this.#emit({ type: "ended", state, by, reason, ...(!reply && found) });
    else this.#emit({ type: "asked", text: note, ...found });
    this.#setState(state);
  }

  offer(leaseId: string, runner: string): boolean {
    const { record, now } = this;
    if (record.state !== "queued" || (record.offeredUntil ?? 0) > now) return false;
    record.lease = createLease(leaseId, runner);
    record.offeredUntil = now + OFFER_TIMEOUT_MS;
    return true;
  }

  report(leaseId: string, n: number, event: WorkerEvent, hidesAddress = HIDES_NONE): ReportVerdict {
    const { record } = this;
    const { lease } = record;
    if (lease?.lease !== leaseId) return "stop";
    if (n > lease.reports && lease.phase !== "finished") {
      if (lease.phase === "offered") this.#start(lease, "runner");
      lease.reports = n;
      if (record.aliveAt !== null) record.aliveAt = this.now;
      this.#applyEvent(lease, event, hidesAddress);
    }
    // After the deadline the runner continues, because a late result is still kept.
    return lease.phase === "finished" || record.state === "canceled" ? "stop" : "go";
  }

  /** The operator answers a turn that no runner has started. After the deadline, this is a late result. */
  answer(finish: FinishEvent, artifacts: Artifact[] = []): boolean {
    const { record } = this;
    const overdue = record.state === "failed" && record.lease === null && finish.state === "completed";
    if (record.state !== "queued" && !overdue) return false;
    record.lease = createLease("", "");
    this.#start(record.lease, "operator");
    for (const artifact of artifacts)
      this.#output(record.lease, HIDES_NONE).attach({ type: "artifact", artifact, last: true });
    this.#finish(record.lease, finish, "operator", HIDES_NONE);
    return true;
  }

  /** Returns whether the task is now cancelled, by this call or an earlier one. */
  cancel(by: TaskActor, reason?: string): boolean {
    if (!hasEnded(this.record.state)) this.#endEarly("canceled", by, reason);
    return this.record.state === "canceled";
  }

  detach(why: DetachReason): void {
    if (this.record.callerLeft !== null && this.record.callerLeft !== "restart") return;
    this.record.callerLeft = why;
    if (!isSettled(this.record.state)) this.#emit({ type: "detached", why });
  }

  /** Records that a caller who had stopped waiting has now received the outcome. */
  collect(): void {
    if (isSettled(this.record.state)) this.#emit({ type: "collected" });
  }

  /** Releases to the caller what the guard redacted or withheld. Returns false until the task settles. */
  release(): boolean {
    if (!isSettled(this.record.state)) return false;
    this.#emit({ type: "released" });
    this.record.statusAt = this.now;
    return true;
  }

  expire(deadlineMs: number): void {
    const { aliveAt, state } = this.record;
    if (aliveAt === null || this.now - aliveAt < deadlineMs) return;
    const cause = state === "queued" ? "No worker took the task" : "The worker gave no sign of life";
    this.#endEarly("failed", "console", `${cause} for ${deadlineMs / 1000} seconds.`);
  }

  /** Handles a runner that is gone: requeues a turn that it was only offered, and fails one that it began. */
  interrupt(runner: string): void {
    const { lease, state } = this.record;
    if (lease?.runner !== runner) return;
    if (state === "queued") this.#queue();
    if (state === "working") this.#fail(lease, RUNNER_STOPPED_REASON);
  }

  #fail(lease: Lease, reason: string): void {
    this.#finish(lease, { type: "finish", state: "failed", reason }, "console");
  }

  #emit(event: TaskEvent): void {
    this.events.push(event);
    this.record.seq++;
  }

  #setState(state: TaskState): void {
    const { record, now } = this;
    record.state = state;
    record.statusAt = now;
    record.offeredUntil = null;
    record.aliveAt = isSettled(state) ? null : now;
    if (hasEnded(state)) record.endedAt = now;
  }

  /** Also withdraws any open offer, because that offer lacks the newest message. */
  #queue(): void {
    this.#setState("queued");
    this.record.unread = false;
    this.record.lease = null;
  }

  #start(lease: Lease, by: TaskActor): void {
    lease.phase = "started";
    this.#emit({ type: "started", by });
    if (!hasEnded(this.record.state)) this.#setState("working");
  }

  /** Ends the task before its worker has finished. The worker may still report a late result. */
  #endEarly(state: FinalState, by: TaskActor, reason?: string): void {
    const { record } = this;
    if (record.lease?.phase === "offered") record.lease = null;
    if (record.lease) this.#output(record.lease).flush({ over: false });
    this.#emit({ type: "ended", state, by, reason });
    this.#setState(state);
  }

  /** Used for text that is flushed outside a report, when the caller's own email addresses are unknown. */
  readonly #hidesAny: EmailFilter = () => !this.options.local;

  #output(lease: Lease, hidesAddress = this.#hidesAny): TurnOutput {
    return new TurnOutput(lease, { hidesAddress, ...this.options }, (event) => this.#emit(event));
  }

  #applyEvent(lease: Lease, event: WorkerEvent, hidesAddress: EmailFilter): void {
    const output = this.#output(lease, hidesAddress);
    if (event.type === "artifact" && !lease.pending?.length) lease.pendingAfter = this.record.seq;
    const hasRoom = this.record.seq < MAX_EVENTS_FOR_PROGRESS;
    if (event.type === "finish") this.#finish(lease, event, "runner", hidesAddress);
    else if (event.type === "text" && this.#countOutput(lease, event.text)) output.write(event.text);
    else if (event.type === "artifact" && this.#countOutput(lease, JSON.stringify(event.artifact)))
      output.attach(event);
    else if (event.type === "log") {
      const text = event.text.slice(0, MAX_LOG_LENGTH - (lease.logged ?? 0));
      lease.logged = (lease.logged ?? 0) + text.length;
      if (text) this.#emit({ type: "log", text });
    } else if (event.type === "progress" && this.record.state === "working" && hasRoom) {
      this.#emit({ type: "progress", ...output.guard(event.text, { maxLength: MAX_NOTE_LENGTH }) });
      this.record.statusAt = this.now;
    }
  }

  /** Counts output against the size limit. Past it, the turn fails and keeps its earlier output. */
  #countOutput(lease: Lease, output: string): boolean {
    lease.bytes += Buffer.byteLength(output);
    if (lease.bytes <= LIMITS.outputBytes) return true;
    this.#fail(lease, outputLimitReason());
    return false;
  }

  #finish(lease: Lease, finish: FinishEvent, by: TaskActor, hidesAddress = this.#hidesAny): void {
    const { state: reportedState, text = "", reason } = finish;
    const { record } = this;
    if (text && !this.#countOutput(lease, text)) return;
    const output = this.#output(lease, hidesAddress);
    const state = reportedState === "input-required" ? "completed" : reportedState;
    const open = state === "completed" && !hasEnded(record.state);
    let question = open && reportedState === "input-required" ? text : undefined;
    if (question === undefined) lease.held += text;
    lease.phase = "finished";
    if (open) question ??= output.takeQuestion();
    output.flush({ over: true });
    if (question !== undefined) this.#emit({ type: "asked", ...output.guard(question.trim()) });

    if (hasEnded(record.state)) {
      // A runner that only stopped because of a cancel has no late result to record.
      if (state === "completed" || record.state !== "canceled")
        this.#emit({ type: "late", whole: state === "completed" });
    } else if (state === "completed" && record.unread) {
      this.#emit({ type: "requeued" });
      this.#queue();
    } else if (question !== undefined) {
      this.#setState("input-required");
    } else {
      const { text: shown, original, ...marks } = output.guard(reason ?? "");
      const kept = original && { original: { reason: original.text } };
      this.#emit({ type: "ended", state, by, reason: shown || undefined, ...marks, ...kept });
      this.#setState(state);
    }
  }
}
