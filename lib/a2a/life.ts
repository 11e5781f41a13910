import { LIMITS } from "@/lib/protocol/limits";
import { holdBack, redact, redactPart, safeLength } from "./guards/outbound";
import {
  type Ending,
  type Happening,
  hasEnded,
  isSettled,
  type Leaving,
  type Party,
  type TaskState,
} from "./model/events";
import type { Artifact } from "./model/message";
import type { Word } from "./model/peers";
import { INPUT_REQUIRED, type News, type Verdict } from "./model/work";

/** A runner that has not started within this time loses the offer. */
export const OFFER_MS = 10_000;

const LONGEST_NOTE = 1000;
/** Past this many events a progress note is only a sign of life. */
const MOST_EVENTS_FOR_PROGRESS = 10_000;

/** The turn that a worker holds. */
type Hold = {
  lease: string;
  runner: string;
  phase: "offered" | "started" | "finished";
  /** The `n` of the last report that was taken. */
  reports: number;
  /** The end of the reply, kept back while it may be the start of a secret. */
  held: string;
  /** The same for each artifact that is to be continued, by its id. */
  tails: [artifactId: string, text: string][];
  spoke: boolean;
  bytes: number;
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

const note = (text: string, kinds?: Set<string>): string => redact(text, kinds).slice(0, LONGEST_NOTE);

const marked = (kinds: Set<string>) => (kinds.size > 0 ? { redacted: [...kinds] } : {});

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
  ) {
    this.life = { ...life, hold: life.hold && { ...life.hold } };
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

  /** What the peer says of an outbound task. It has been through the inbound filter, and is not redacted. */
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
      this.#record({ type: "ended", state, by, reason: note.slice(0, LONGEST_NOTE) || undefined });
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

  report(lease: string, n: number, news: News): Verdict {
    const { life } = this;
    const { hold } = life;
    if (hold?.lease !== lease) return "stop";
    if (n > hold.reports && hold.phase !== "finished") {
      if (hold.phase === "offered") this.#start(hold, "runner");
      hold.reports = n;
      if (life.aliveAt !== null) life.aliveAt = this.now;
      this.#take(hold, news);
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
    this.#finish(life.hold, finish, "operator");
    return true;
  }

  /** It says whether the task is cancelled now, by this call or an earlier one. */
  cancel(by: Party): boolean {
    if (!hasEnded(this.life.state)) this.#cutShort("canceled", by);
    return this.life.state === "canceled";
  }

  detach(why: Leaving): void {
    if (this.life.callerLeft !== null && this.life.callerLeft !== "restart") return;
    this.life.callerLeft = why;
    if (!isSettled(this.life.state)) this.#record({ type: "detached", why });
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
    if (life.hold) {
      this.#release(life.hold, life.hold.held.length);
      this.#releaseTails(life.hold);
    }
    this.#record({ type: "ended", state, by, reason });
    this.#become(state);
  }

  #take(hold: Hold, news: News): void {
    if (news.type === "finish") this.#finish(hold, news, "runner");
    else if (news.type === "text") this.#write(hold, news.text);
    else if (news.type === "artifact") this.#attach(hold, news);
    else if (
      news.type === "progress" &&
      this.life.state === "working" &&
      this.life.seq < MOST_EVENTS_FOR_PROGRESS
    ) {
      const kinds = new Set<string>();
      this.#record({ type: "progress", text: note(news.text, kinds), ...marked(kinds) });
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

  #write(hold: Hold, text: string): void {
    if (!this.#fits(hold, text)) return;
    hold.held += text;
    const opening = hold.spoke ? undefined : hold.held.trimStart().slice(0, INPUT_REQUIRED.length);
    if (opening === undefined || !INPUT_REQUIRED.startsWith(opening))
      this.#release(hold, safeLength(hold.held));
  }

  #release(hold: Hold, length: number, last?: true): void {
    if (length === 0) return;
    const kinds = new Set<string>();
    this.#record({ type: "text", text: redact(hold.held.slice(0, length), kinds), last, ...marked(kinds) });
    hold.held = hold.held.slice(length);
    hold.spoke = true;
  }

  #attach(hold: Hold, { artifact, append, last }: Extract<News, { type: "artifact" }>): void {
    if (!this.#fits(hold, JSON.stringify(artifact))) return;
    const { artifactId } = artifact;
    const tail = hold.tails.find(([id]) => id === artifactId);
    const goesOn = last === false || (append === true && !last);
    const { parts, held } = holdBack(append ? (tail?.[1] ?? "") : "", artifact.parts, { goesOn });
    hold.tails = hold.tails.filter((other) => other !== tail);
    if (held) hold.tails.push([artifactId, held]);
    this.#recordArtifact({ ...artifact, parts }, append, last);
  }

  #releaseTails(hold: Hold): void {
    for (const [artifactId, text] of hold.tails)
      this.#recordArtifact({ artifactId, parts: [{ text }] }, true, true);
    hold.tails = [];
  }

  #recordArtifact(artifact: Artifact, append?: boolean, last?: boolean): void {
    const kinds = new Set<string>();
    const clean: Artifact = {
      artifactId: artifact.artifactId,
      name: artifact.name && redact(artifact.name, kinds),
      parts: artifact.parts.map((part) => redactPart(part, kinds)),
    };
    this.#record({ type: "artifact", artifact: clean, append, last, ...marked(kinds) });
  }

  #finish(hold: Hold, { state: given, text = "", reason }: Finish, by: Party): void {
    const { life } = this;
    if (text && !this.#fits(hold, text)) return;
    const state = given === "input-required" ? "completed" : given;
    const open = state === "completed" && !hasEnded(life.state);
    let question = open && given === "input-required" ? text : undefined;
    if (question === undefined) hold.held += text;
    hold.phase = "finished";
    this.#releaseTails(hold);
    const reply = hold.held.trimStart();
    if (open && question === undefined && !hold.spoke && reply.startsWith(INPUT_REQUIRED)) {
      question = reply.slice(INPUT_REQUIRED.length);
      hold.held = "";
    }
    this.#release(hold, hold.held.length, true);
    if (question !== undefined) {
      const kinds = new Set<string>();
      this.#record({ type: "asked", text: redact(question.trim(), kinds), ...marked(kinds) });
    }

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
      this.#record({ type: "ended", state, by, reason: reason ? note(reason) : undefined });
      this.#become(state);
    }
  }
}
