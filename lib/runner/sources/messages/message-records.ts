import { type Span, type TurnState, withTurnNumber } from "@/lib/client/activity/turn";
import type { RoundMemberState, RoundStatus } from "@/lib/client/requests/round-status";
import type { TrackedRequest } from "@/lib/client/requests/track-requests";
import type { InboxMessage } from "@/lib/client/sync/items";
import type { TurnRecord } from "../../activity/turn-record";
import type { TurnScheduler } from "../../scheduler";
import { messageIdOf } from "./progress";
import { withFileLines } from "./prompts";
import { originOf } from "./turn-request";

const MEMBER_STATES: Record<RoundMemberState, TurnState> = {
  waiting: "working",
  answered: "completed",
  late: "completed",
  failed: "failed",
  absent: "skipped",
  removed: "skipped",
};

type Subject = { message: InboxMessage; request?: TrackedRequest };

/** Opens the records of sealed messages' turns, and remembers those that have not ended. */
export class MessageRecords {
  /** By the ids of their messages. */
  readonly #open = new Map<string, TurnRecord>();
  #lastStartedAt = 0;

  constructor(readonly scheduler: TurnScheduler) {}

  get hasStopped(): boolean {
    return [...this.#open.values()].some(({ isStopped, isOpen }) => isStopped && isOpen);
  }

  get(message: InboxMessage): TurnRecord | undefined {
    const record = this.#open.get(messageIdOf(message));
    return record?.isOpen ? record : undefined;
  }

  queue(subject: Subject): TurnRecord {
    const record = this.get(subject.message) ?? this.create(subject);
    this.#open.set(messageIdOf(subject.message), record);
    return record;
  }

  skip(subject: Subject, reason: string, { isFinal = false } = {}): void {
    const at = 1000 * subject.message.pointer.time;
    const queued = this.get(subject.message);
    const record = queued ?? this.create(subject, 1, at);
    if (isFinal) record.update({ isFinal });
    record.end("skipped", reason, queued ? undefined : at);
  }

  /** Ends the queued records of messages that need no turn after all, as when a person has answered one. */
  keepOnly(isDue: (messageId: string) => boolean): void {
    for (const [id, record] of this.#open) {
      if (isDue(id)) continue;
      record.update({ isFinal: true });
      record.end("skipped", "It no longer needed an answer from this runner.");
      this.#open.delete(id);
    }
  }

  create({ message, request }: Subject, attempt = 1, startedAt = this.#nextStartTime()): TurnRecord {
    const { reader: agent, envelope, biome } = message;
    const { id, parent } = originOf(message, request);
    return this.scheduler.openRecord({
      ...{ agent, biome, startedAt, parent: parent?.slice(0, 64) },
      id: withTurnNumber(id, attempt),
      source: biome ? "post" : "message",
      from: envelope.from,
      prompt: withFileLines(message),
      // A round takes one answer from each member, and has one result.
      isFinal: request?.round && true,
    });
  }

  /** Turns are listed by this time, so messages that are queued together each get a millisecond of their own. */
  #nextStartTime(): number {
    this.#lastStartedAt = Math.max(Date.now(), this.#lastStartedAt + 1);
    return this.#lastStartedAt;
  }
}

/** A round's respondents, as its feed shows them. */
export function toMemberSpans({ message, round }: TrackedRequest, { members }: RoundStatus): Span[] {
  const startedAt = 1000 * message.pointer.time;
  return members.flatMap(({ name, state, answer, request }) => {
    if (request) return [];
    const endedAt =
      state === "waiting" ? undefined : 1000 * (answer?.message.pointer.time ?? round?.closesAt ?? 0);
    const output = answer?.markdown ?? (state === "waiting" ? undefined : "It gave no answer in time.");
    return {
      kind: "member",
      name,
      state: MEMBER_STATES[state],
      startedAt,
      endedAt: endedAt && Math.min(endedAt, Date.now()),
      output,
    };
  });
}
