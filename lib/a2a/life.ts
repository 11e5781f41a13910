import { LIMITS } from "@/lib/protocol/limits";
import {
  type Ending,
  type Happening,
  hasEnded,
  isSettled,
  type Leaving,
  type Party,
  type TaskState,
  type Word,
} from "./model/events";
import type { News, Verdict } from "./model/work";
import { type OutputOptions, type OutputState, TurnOutput } from "./turn-output";

/** An offer lapses if the runner has not started the turn within this time. */
export const OFFER_MS = 10_000;

/** Applies to progress notes only. Questions and end reasons are never truncated. */
const LONGEST_NOTE = 1000;
/** Once a task has this many events, a progress note only resets its deadline, and is not stored. */
const MOST_EVENTS_FOR_PROGRESS = 10_000;

/** Characters of log stored for each turn. The runner's terminal has the whole log. */
const MAX_LOG_LENGTH = 128 * 1024;

/** A worker's claim on the current turn, with that turn's output state. It is stored as JSON. */
type Hold = OutputState & {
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
export type Life = {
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
  callerLeft: Leaving | null;
  /** A message arrived during a turn, so another turn must follow. */
  unread: boolean;
  hold: Hold | null;
};

export const newLife = (now: number): Life => ({
  state: "queued",
  seq: 0,
  turns: 0,
  statusAt: now,
  endedAt: null,
  aliveAt: now,
  offeredUntil: null,
  callerLeft: null,
  unread: false,
  hold: null,
});

type Finish = Extract<News, { type: "finish" }>;

export type HidesAddress = NonNullable<OutputOptions["hidesAddress"]>;

const HIDES_NONE: HidesAddress = () => false;

const newHold = (lease: string, runner: string): Hold => ({
  lease,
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
export class Change {
  readonly events: Happening[] = [];
  readonly life: Life;

  constructor(
    life: Life,
    readonly now: number,
    /** The outbound guard redacts no email addresses for a `local` caller. */
    readonly options: Omit<OutputOptions, "hidesAddress"> & { local?: boolean } = {},
  ) {
    this.life = { ...life, hold: life.hold && { ...life.hold, tails: [...life.hold.tails] } };
  }

  /** Records a caller's message. The task must not have ended. */
  receive(event: Extract<Happening, { type: "message" }>, { waits }: { waits: boolean }): void {
    const { life } = this;
    this.#record(event);
    life.turns++;
    life.callerLeft = waits ? null : "at-once";
    if (life.state === "working") life.unread = true;
    else this.#queue();
  }

  /** Records the message of an outbound task. The peer is its worker, so the task is never queued. */
  forward(event: Extract<Happening, { type: "message" }>): void {
    this.#record(event);
    this.#record({ type: "started", by: "peer" });
    this.life.turns++;
    this.life.callerLeft = "at-once";
    this.#become("working");
  }

  /** Applies the peer's result to an outbound task. No guard rewrites it. */
  hear({ state, reply, artifacts, note, findings }: Word, by: Party = "peer"): void {
    const { life } = this;
    if (life.aliveAt !== null) life.aliveAt = this.now;
    if (!isSettled(state)) {
      if (note && life.state === "working" && life.seq < MOST_EVENTS_FOR_PROGRESS)
        this.#record({ type: "progress", text: note.slice(0, LONGEST_NOTE) });
      return;
    }
    const found = findings.length > 0 ? { findings } : {};
    if (reply) this.#record({ type: "text", text: reply, last: true, ...found });
    for (const artifact of artifacts) this.#record({ type: "artifact", artifact });
    if (hasEnded(life.state)) {
      if (reply || state === "completed") this.#record({ type: "late", whole: state === "completed" });
      return;
    }
    if (hasEnded(state))
      this.#record({
        type: "ended",
        state,
        by,
        reason: note || undefined,
        ...(!reply && found),
      });
    else this.#record({ type: "asked", text: note, ...found });
    this.#become(state);
  }

  offer(lease: string, runner: string): boolean {
    const { life, now } = this;
    if (life.state !== "queued" || (life.offeredUntil ?? 0) > now) return false;
    life.hold = newHold(lease, runner);
    life.offeredUntil = now + OFFER_MS;
    return true;
  }

  report(lease: string, n: number, news: News, hidesAddress = HIDES_NONE): Verdict {
    const { life } = this;
    const { hold } = life;
    if (hold?.lease !== lease) return "stop";
    if (n > hold.reports && hold.phase !== "finished") {
      if (hold.phase === "offered") this.#start(hold, "runner");
      hold.reports = n;
      if (life.aliveAt !== null) life.aliveAt = this.now;
      this.#take(hold, news, hidesAddress);
    }
    // After the deadline the runner continues, because a late result is still kept.
    return hold.phase === "finished" || life.state === "canceled" ? "stop" : "go";
  }

  /** The operator answers a turn that no runner has started. After the deadline, this is a late result. */
  answer(finish: Finish): boolean {
    const { life } = this;
    const overdue = life.state === "failed" && life.hold === null && finish.state === "completed";
    if (life.state !== "queued" && !overdue) return false;
    life.hold = newHold("", "");
    this.#start(life.hold, "operator");
    this.#finish(life.hold, finish, "operator", HIDES_NONE);
    return true;
  }

  /** Returns whether the task is now cancelled, by this call or an earlier one. */
  cancel(by: Party, reason?: string): boolean {
    if (!hasEnded(this.life.state)) this.#cutShort("canceled", by, reason);
    return this.life.state === "canceled";
  }

  detach(why: Leaving): void {
    if (this.life.callerLeft !== null && this.life.callerLeft !== "restart") return;
    this.life.callerLeft = why;
    if (!isSettled(this.life.state)) this.#record({ type: "detached", why });
  }

  /** Records that a caller who had stopped waiting has now received the outcome. */
  collect(): void {
    if (isSettled(this.life.state)) this.#record({ type: "collected" });
  }

  /** Releases to the caller what the guard redacted or withheld. Returns false until the task settles. */
  release(): boolean {
    if (!isSettled(this.life.state)) return false;
    this.#record({ type: "released" });
    this.life.statusAt = this.now;
    return true;
  }

  expire(deadlineMs: number): void {
    const { aliveAt, state } = this.life;
    if (aliveAt === null || this.now - aliveAt < deadlineMs) return;
    const what = state === "queued" ? "No worker took the task" : "The worker gave no sign of life";
    this.#cutShort("failed", "console", `${what} for ${deadlineMs / 1000} seconds.`);
  }

  /** Handles a runner that is gone: requeues a turn that it was only offered, and fails one that it began. */
  interrupt(runner: string): void {
    const { hold, state } = this.life;
    if (hold?.runner !== runner) return;
    if (state === "queued") this.#queue();
    if (state === "working")
      this.#finish(
        hold,
        { type: "finish", state: "failed", reason: "The runner stopped in the middle of this turn." },
        "console",
      );
  }

  #record(event: Happening): void {
    this.events.push(event);
    this.life.seq++;
  }

  #become(state: TaskState): void {
    const { life, now } = this;
    Object.assign(life, { state, statusAt: now, offeredUntil: null, aliveAt: isSettled(state) ? null : now });
    if (hasEnded(state)) life.endedAt = now;
  }

  /** Also withdraws any open offer, because that offer lacks the newest message. */
  #queue(): void {
    this.#become("queued");
    this.life.unread = false;
    this.life.hold = null;
  }

  #start(hold: Hold, by: Party): void {
    hold.phase = "started";
    this.#record({ type: "started", by });
    if (!hasEnded(this.life.state)) this.#become("working");
  }

  /** Ends the task before its worker has finished. The worker may still report a late result. */
  #cutShort(state: Ending, by: Party, reason?: string): void {
    const { life } = this;
    if (life.hold?.phase === "offered") life.hold = null;
    if (life.hold) this.#output(life.hold).flush({ over: false });
    this.#record({ type: "ended", state, by, reason });
    this.#become(state);
  }

  /** Used for text that is flushed outside a report, when the caller's own email addresses are unknown. */
  readonly #hidesAny: HidesAddress = () => !this.options.local;

  #output(hold: Hold, hidesAddress = this.#hidesAny): TurnOutput {
    return new TurnOutput(hold, { ...this.options, hidesAddress }, (event) => this.#record(event));
  }

  #take(hold: Hold, news: News, hidesAddress: HidesAddress): void {
    const output = this.#output(hold, hidesAddress);
    if (news.type === "artifact" && !hold.pending?.length) hold.pendingAfter = this.life.seq;
    const hasRoom = this.life.seq < MOST_EVENTS_FOR_PROGRESS;
    if (news.type === "finish") this.#finish(hold, news, "runner", hidesAddress);
    else if (news.type === "text" && this.#fits(hold, news.text)) output.write(news.text);
    else if (news.type === "artifact" && this.#fits(hold, JSON.stringify(news.artifact))) output.attach(news);
    else if (news.type === "log") {
      const text = news.text.slice(0, MAX_LOG_LENGTH - (hold.logged ?? 0));
      hold.logged = (hold.logged ?? 0) + text.length;
      if (text) this.#record({ type: "log", text });
    } else if (news.type === "progress" && this.life.state === "working" && hasRoom) {
      this.#record({ type: "progress", ...output.guard(news.text, { maxLength: LONGEST_NOTE }) });
      this.life.statusAt = this.now;
    }
  }

  /** Counts output against the size limit. Past it, the turn fails and keeps its earlier output. */
  #fits(hold: Hold, output: string): boolean {
    hold.bytes += Buffer.byteLength(output);
    if (hold.bytes <= LIMITS.outputBytes) return true;
    this.#finish(
      hold,
      { type: "finish", state: "failed", reason: "The output passed the limit of 4 MiB." },
      "console",
    );
    return false;
  }

  #finish(
    hold: Hold,
    { state: given, text = "", reason }: Finish,
    by: Party,
    hidesAddress = this.#hidesAny,
  ): void {
    const { life } = this;
    if (text && !this.#fits(hold, text)) return;
    const output = this.#output(hold, hidesAddress);
    const state = given === "input-required" ? "completed" : given;
    const open = state === "completed" && !hasEnded(life.state);
    let question = open && given === "input-required" ? text : undefined;
    if (question === undefined) hold.held += text;
    hold.phase = "finished";
    if (open) question ??= output.takeQuestion();
    output.flush({ over: true });
    if (question !== undefined) this.#record({ type: "asked", ...output.guard(question.trim()) });

    if (hasEnded(life.state)) {
      // A runner that only stopped because of a cancel has no late result to record.
      if (state === "completed" || life.state !== "canceled")
        this.#record({ type: "late", whole: state === "completed" });
    } else if (state === "completed" && life.unread) {
      this.#record({ type: "requeued" });
      this.#queue();
    } else if (question !== undefined) {
      this.#become("input-required");
    } else {
      const { text: shown, original, ...marks } = output.guard(reason ?? "");
      const kept = original && { original: { reason: original.text } };
      this.#record({ type: "ended", state, by, reason: shown || undefined, ...marks, ...kept });
      this.#become(state);
    }
  }
}
