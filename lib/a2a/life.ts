import { LIMITS } from "@/lib/protocol/limits";
import {
  type Ending,
  type Happening,
  hasEnded,
  isSettled,
  type Leaving,
  type Party,
  type TaskState,
} from "./model/events";
import type { Word } from "./model/peers";
import type { News, Verdict } from "./model/work";
import { type OutputOptions, type OutputState, TurnOutput } from "./turn-output";

/** A runner that has not started within this time loses the offer. */
export const OFFER_MS = 10_000;

/** Of a progress note. A question and the reason for an end are kept whole. */
const LONGEST_NOTE = 1000;
/** Past this many events a progress note is only a sign of life. */
const MOST_EVENTS_FOR_PROGRESS = 10_000;

/** Of one turn's log. The runner's terminal has the rest. */
const MAX_LOG_LENGTH = 128 * 1024;

/** The turn that a worker holds. */
type Hold = OutputState & {
  lease: string;
  runner: string;
  phase: "offered" | "started" | "finished";
  /** The `n` of the last report that was taken. */
  reports: number;
  bytes: number;
  /** How many characters of its log have been stored. */
  logged?: number;
  /** No pending artifact has a chunk at or before this event. */
  pendingAfter?: number;
};

/** All that decides what may happen to a task next. Times are milliseconds since 1970. */
export type Life = {
  state: TaskState;
  /** The number of its last event. */
  seq: number;
  /** How many messages the caller has sent. */
  turns: number;
  statusAt: number;
  endedAt: number | null;
  /** The last sign of life. It is `null` while the deadline's clock is stopped. */
  aliveAt: number | null;
  offeredUntil: number | null;
  callerLeft: Leaving | null;
  /** A message came while a worker was busy with an earlier one. */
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
 * One change to a task. These methods are the only way in which a task's state moves: each looks at `life`,
 * changes it, and adds to `events`. The task log stores both in one transaction.
 */
export class Change {
  readonly events: Happening[] = [];
  readonly life: Life;

  constructor(
    life: Life,
    readonly now: number,
    /** From a `local` caller the outbound guard keeps no email address. */
    readonly options: Omit<OutputOptions, "hidesAddress"> & { local?: boolean } = {},
  ) {
    this.life = { ...life, hold: life.hold && { ...life.hold, tails: [...life.hold.tails] } };
  }

  /** The task must not have ended. */
  receive(event: Extract<Happening, { type: "message" }>, { waits }: { waits: boolean }): void {
    const { life } = this;
    this.#record(event);
    life.turns++;
    life.callerLeft = waits ? null : "at-once";
    if (life.state === "working") life.unread = true;
    else this.#queue();
  }

  /** An outbound task is never queued. Its message goes to a peer, which is its worker. */
  forward(event: Extract<Happening, { type: "message" }>): void {
    this.#record(event);
    this.#record({ type: "started", by: "peer" });
    this.life.turns++;
    this.life.callerLeft = "at-once";
    this.#become("working");
  }

  /** What the peer says of an outbound task. No guard changes it. */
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
    // After the deadline the runner goes on, since its result is still wanted.
    return hold.phase === "finished" || life.state === "canceled" ? "stop" : "go";
  }

  /** The operator takes a turn that no runner has started. One that ran out of time gets a late result. */
  answer(finish: Finish): boolean {
    const { life } = this;
    const overdue = life.state === "failed" && life.hold === null && finish.state === "completed";
    if (life.state !== "queued" && !overdue) return false;
    life.hold = newHold("", "");
    this.#start(life.hold, "operator");
    this.#finish(life.hold, finish, "operator", HIDES_NONE);
    return true;
  }

  /** It says whether the task is cancelled now, by this call or an earlier one. */
  cancel(by: Party, reason?: string): boolean {
    if (!hasEnded(this.life.state)) this.#cutShort("canceled", by, reason);
    return this.life.state === "canceled";
  }

  detach(why: Leaving): void {
    if (this.life.callerLeft !== null && this.life.callerLeft !== "restart") return;
    this.life.callerLeft = why;
    if (!isSettled(this.life.state)) this.#record({ type: "detached", why });
  }

  /** Notes that a caller who had detached now has the outcome. */
  collect(): void {
    if (isSettled(this.life.state)) this.#record({ type: "collected" });
  }

  /** Lets the caller have what the guard has kept back. A turn that is under way must end first. */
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

  /** The runner of this name is gone. What it only had on offer is free again. */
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

  /** An offer that is still open is withdrawn, since it lacks the newest message. */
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

  /** Ends the task without its worker, which may yet be heard from. */
  #cutShort(state: Ending, by: Party, reason?: string): void {
    const { life } = this;
    if (life.hold?.phase === "offered") life.hold = null;
    if (life.hold) this.#output(life.hold).flush({ over: false });
    this.#record({ type: "ended", state, by, reason });
    this.#become(state);
  }

  /** For text that goes out with no report at hand, when the caller's own addresses are not known. */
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

  /** Counts output against the limit. Past it, the turn fails with what came before. */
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
      // A runner that stops because of a cancel has no result to speak of.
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
