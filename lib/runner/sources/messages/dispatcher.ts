import { splitTurnId } from "@/lib/client/activity/turn";
import type { Agent } from "@/lib/client/agent";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import { markdownOf } from "@/lib/client/requests/body";
import { getOrCreate } from "@/lib/client/store/get-or-create";
import type { Inbox } from "@/lib/client/sync/inbox";
import type { InboxMessage } from "@/lib/client/sync/items";
import { formatError, isRetryable } from "@/lib/network/errors";
import { fixedDelay, withRetry } from "@/lib/network/retry";
import { parseTurnResult } from "@/lib/protocol/reply-status";
import { turnIdOf } from "@/lib/protocol/request";
import type { TurnRecord } from "../../activity/turn-record";
import {
  type Admission,
  decideAdmission,
  MAX_HELD_MESSAGES_ANSWERED,
  type UnacceptedSender,
} from "../../consent/admission";
import type { AdmissionRules } from "../../consent/rules";
import { readOwnershipScopes } from "../../consent/scopes";
import type { InFlightWork, SourceContext } from "../../source";
import type { LoopLimits } from "./loop-guard";
import { MessageRecords, toMemberSpans } from "./message-records";
import { MessageTurn } from "./message-turn";
import { planTurn } from "./plan-turn";
import { attemptIdOf, type MessageProgress, messageIdOf } from "./progress";
import type { ReplySender } from "./reply-sender";
import { type ConversationState, type Duty, type TurnDuty, triage } from "./triage";
import { contextIdOf } from "./turn-request";

/** How long a live runner gets to finish a turn that it began before it lost the lease. */
const MAX_WAIT_FOR_OTHER_MS = 3_600_000;

/** A turn whose admission was held up for longer reads the inbox and the rules again. */
const MAX_READ_AGE_MS = 250;

export type Connection = { agent: Agent; inbox: Inbox };

export type DispatchOptions = {
  /** Reads the current rules, which the user may change at any time. */
  rules(): Promise<AdmissionRules>;
  /** The target of `--dm`. Its messages are the back end's answers, so they start no turns. */
  relaysTo?: string;
  loopLimits: LoopLimits;
  /** Called when a name or a biome that is neither accepted nor blocked has written. */
  onStranger?(stranger: UnacceptedSender): void;
};

/** Taken before a sync, so that the sync sees every answer posted by `now`, and the reply of every ended turn. */
type SyncMark = { now: number; endedTurns: number };
type RecentRead = SyncMark & { rules: AdmissionRules };
/** The owner has asked for the turn, or has stopped it. */
type Override = "run" | "stop";

type Dependencies = SourceContext &
  DispatchOptions & {
    progress: MessageProgress;
    replies: ReplySender;
    inFlight: InFlightWork;
    connection(): Connection;
    messages(): InboxMessage[];
    conversations(): (message: InboxMessage) => ConversationState;
    now(): number;
  };

/** Decides which of the pending messages are answered, and starts their turns. */
export class MessageDispatcher {
  readonly records: MessageRecords;
  isStopped = false;
  #endedTurns = 0;
  #lastRules: AdmissionRules | undefined;
  readonly #turns = new Set<MessageTurn>();
  readonly #announced = new WeakSet<InboxMessage>();
  readonly #begunElsewhere = new WeakMap<InboxMessage, { instance: string; since: number }>();

  constructor(readonly deps: Dependencies) {
    this.records = new MessageRecords(deps.scheduler);
  }

  /** Ends the turns whose askers have given up, and tells the askers of queued turns that the owner has stopped. */
  review(messages: InboxMessage[]): void {
    for (const turn of this.#turns) turn.stopIfAbandoned();
    for (const message of this.records.hasStopped ? messages : []) {
      const record = this.records.get(message);
      if (record?.isStopped && !record.abort)
        this.deps.inFlight.start(`stop ${messageIdOf(message)}`, () => this.#answer(message, record, "stop"));
    }
  }

  beforeSync(): SyncMark {
    return { now: this.deps.now() / 1000, endedTurns: this.#endedTurns };
  }

  waitsForOther(message: InboxMessage): boolean {
    const begun = this.#begunElsewhere.get(message);
    if (!begun || this.deps.now() - begun.since > MAX_WAIT_FOR_OTHER_MS) return false;
    return this.deps.presence.mayStillFinish(begun.instance);
  }

  /** `synced` is what `beforeSync` returned ahead of the sync that found these duties. */
  async admit(duties: Map<InboxMessage, Duty>, synced: SyncMark): Promise<void> {
    const { rules, relaysTo, progress } = this.deps;
    const pending = [...duties.keys()];
    const acceptedBy = (each?: AdmissionRules) =>
      pending.filter(({ peer }) => each?.consentOf(peer) === "accepted");
    // The same senders are usually still accepted, so their owners are read in the same round trip as the rules.
    const likely = acceptedBy(this.#lastRules);
    if (likely.length > 0) this.#readScopes(likely, { onError() {} }).catch(() => {});
    const current = await rules();
    this.#lastRules = current;
    const accepted = acceptedBy(current);
    const scopeOf = accepted.length > 0 ? await this.#readScopes(accepted) : () => undefined;
    if (this.isStopped) return;
    const decided = new Map(pending.map((each) => [each, decideAdmission(each, current, scopeOf(each))]));
    const released = pending.filter(
      (each) => decided.get(each)?.verdict === "answer" && progress.isHeld(each),
    );
    const surplus = new Set(allButNewest(released, MAX_HELD_MESSAGES_ANSWERED));
    const conversationOf = this.deps.conversations();
    for (const [message, admission] of decided) {
      const subject = { message, request: conversationOf(message).requests.get(message.pointer.root) };
      if (!message.biome && message.envelope.from === relaysTo) progress.settle(message);
      else if (surplus.has(message))
        this.#drop(subject, `of the held messages, only the last ${MAX_HELD_MESSAGES_ANSWERED} are`);
      else this.#dispatch(subject, admission, duties.get(message), { ...synced, rules: current });
    }
  }

  /** Runs a turn that failed or was skipped, once more. Returns false if its message is not here yet. */
  retry(turnId: string): boolean {
    const { messages, conversations, progress, inFlight, scheduler } = this.deps;
    const { firstId, number } = splitTurnId(turnId);
    const message = messages().find(
      ({ reader, pointer }) =>
        pointer.root.includes(firstId.slice(0, 8)) && turnIdOf(reader, pointer.root) === firstId,
    );
    if (!message || scheduler.isOverBudget || inFlight.has(messageIdOf(message))) return false;
    const id = attemptIdOf(message, number + 1);
    const request = conversations()(message).requests.get(message.pointer.root);
    if (request?.round || progress.hasBegun(id)) return true;
    const record = this.records.create({ message, request }, number + 1);
    const run = async () => {
      await this.deps.connection().inbox.sync();
      const scope = (await this.#readScopes([message]))(message);
      if (scope)
        await scheduler.runInOrder(contextIdOf(message, scope, request), () =>
          this.#answer(message, record, "run"),
        );
    };
    // It runs under the message's own id, so that no other attempt can start meanwhile.
    inFlight.start(messageIdOf(message), async () => {
      const shouldRetry = (error: unknown) =>
        isRetryable(error) && record.isOpen && !record.isStopped && !this.isStopped;
      await withRetry(run, { backoff: fixedDelay(1000), retryCount: 60, shouldRetry }).catch(
        (error: unknown) => record.end("skipped", formatError(error)),
      );
      record.end(
        record.isStopped ? "canceled" : "skipped",
        "It did not begin. The agent's policy, its budget or a block may forbid it.",
      );
    });
    return true;
  }

  #dispatch(subject: Subject, admission: Admission, duty: Duty | undefined, read: RecentRead): void {
    const { progress, scheduler, inFlight } = this.deps;
    const { message, request } = subject;
    const id = messageIdOf(message);
    if (admission.verdict === "blocked") {
      progress.exclude(id);
      progress.settle(message);
    } else if (admission.verdict === "outdated")
      this.#drop(subject, "a name has changed hands since it was sent", { isFinal: true });
    else if (admission.verdict === "wait") this.#hold(subject, admission.stranger);
    if (admission.verdict !== "answer") return;

    const record = this.records.queue(subject);
    if (duty?.type === "wait") {
      record.setMembers(toMemberSpans(duty.request, duty.status));
      record.update({ note: "Waiting for the members' answers" });
    } else if (scheduler.isOverBudget) record.update({ note: "Waiting, because the daily budget is spent" });
    else {
      const contextId = contextIdOf(message, admission.scope, request);
      inFlight.start(id, () =>
        scheduler.runInOrder(contextId, () => this.#answer(message, record, undefined, read)),
      );
    }
  }

  #drop(subject: Subject, cause: string, options?: { isFinal: boolean }): void {
    this.deps.progress.settle(subject.message);
    this.records.skip(subject, `It was not answered: ${cause}.`, options);
    this.deps.onNotice?.(`A message from ${subject.message.envelope.from} is not answered: ${cause}.`);
  }

  #hold(subject: Subject, stranger: UnacceptedSender | undefined): void {
    const { progress, onStranger, onNotice } = this.deps;
    const { message } = subject;
    if (!progress.isHeld(message)) {
      const reason = stranger
        ? `The agent has not accepted ${stranger.name}.`
        : "The agent's policy does not let it be answered.";
      this.records.skip(subject, reason, { isFinal: !stranger });
    }
    progress.hold(message);
    if (this.#announced.has(message)) return;
    this.#announced.add(message);
    if (stranger) onStranger?.(stranger);
    else
      onNotice?.(
        `A message from ${message.envelope.from} waits, because the agent's policy does not let it be answered.`,
      );
  }

  /** As of the inbox's last sync, so sync first. */
  async #readScopes(messages: InboxMessage[], { onError }: Pick<Dependencies, "onError"> = this.deps) {
    const { agent, inbox } = this.deps.connection();
    const reader = inbox.snapshot?.reader ?? (await getPinnedReader(agent.network));
    return readOwnershipScopes({ reader, journal: this.deps.journal, onError }, messages);
  }

  /** A turn that was queued behind another syncs again, because its history needs that turn's reply. */
  async #refresh(read: RecentRead | undefined): Promise<RecentRead> {
    const isRecent = read && this.deps.now() - 1000 * read.now < MAX_READ_AGE_MS;
    if (isRecent && read.endedTurns === this.#endedTurns) return read;
    const mark = this.beforeSync();
    const [, rules] = await Promise.all([this.deps.connection().inbox.sync(), this.deps.rules()]);
    return { ...mark, rules };
  }

  async #answer(
    message: InboxMessage,
    record: TurnRecord,
    override?: Override,
    read?: RecentRead,
  ): Promise<void> {
    try {
      await this.#planAndRun(message, record, override, await this.#refresh(read));
    } finally {
      this.#endedTurns++;
    }
  }

  async #planAndRun(
    message: InboxMessage,
    record: TurnRecord,
    override: Override | undefined,
    { now, rules }: RecentRead,
  ): Promise<void> {
    const { connection, conversations, progress, replies, loopLimits, now: clock } = this.deps;
    const conversation = conversations()(message);
    const duty = chooseDuty(message, conversation, now, override);
    if (!duty || !record.isOpen || (record.isStopped && override !== "stop")) return;
    if (override === "run" && hasCompletedReply(message, conversation))
      return record.end("skipped", "It has been answered since.");
    if (duty.type === "lead") record.setMembers(toMemberSpans(duty.request, duty.status));
    const plan = await planTurn(message, duty, {
      ...{ conversation, loopLimits, override },
      blobs: connection().agent.network.blobs,
      rules: override === "run" ? acceptingOnce(rules, message) : rules,
      readScopes: (messages) => this.#readScopes(messages),
      isExcluded: (each) => progress.isExcluded(each),
      isRunnersReply: (reply, question) => replies.isOwnReply(reply, question),
    });
    if (plan.action === "skip") {
      progress.settle(message);
      record.end("skipped", plan.reason);
    }
    if (this.isStopped || !("scope" in plan)) return;
    const waitsFor = (instance: string) => {
      getOrCreate(this.#begunElsewhere, message, () => ({ instance, since: clock() }));
      return this.waitsForOther(message);
    };
    const read = () => ({ conversation: conversations()(message), now: clock() / 1000 });
    const turn = new MessageTurn({ ...this.deps, waitsFor, read }, { ...plan, message, duty, record });
    if (plan.action === "refuse") return turn.sendWithoutRunning(plan.ending);
    const origin = {
      ...plan.request.origin,
      id: record.summary.id,
      ...(override && { deadline: undefined }),
    };
    this.#turns.add(turn);
    await turn.run({ ...plan.request, origin }).finally(() => this.#turns.delete(turn));
  }
}

type Subject = Parameters<MessageRecords["queue"]>[0];

function chooseDuty(
  message: InboxMessage,
  conversation: ConversationState,
  now: number,
  override: Override | undefined,
): TurnDuty | undefined {
  const request = conversation.requests.get(message.pointer.root);
  if (override === "run") return request ? { type: "answer", request } : { type: "reply" };
  const duty = triage(message, conversation, now);
  if (duty.type === "wait") return override ? { ...duty, type: "lead" } : undefined;
  return duty.type === "none" || duty.type === "skip" ? undefined : duty;
}

const hasCompletedReply = ({ pointer }: InboxMessage, { messages }: ConversationState): boolean =>
  messages.some(
    (each) =>
      isOwnMessage(each) &&
      each.envelope.replyTo === pointer.root &&
      parseTurnResult(markdownOf(each)).state === "completed",
  );

/** The owner has asked for one message to be answered, which accepts its sender for that turn. A block still holds. */
const acceptingOnce = (rules: AdmissionRules, { peer }: InboxMessage): AdmissionRules => ({
  ...rules,
  consentOf: (name) => rules.consentOf(name) ?? (name === peer ? "accepted" : undefined),
  acceptsOwner: () => true,
});

/** Returns each conversation's messages except its last `count`. */
function allButNewest(messages: InboxMessage[], count: number): InboxMessage[] {
  const newer = new Map<string, number>();
  return messages.toReversed().filter(({ peer }) => {
    newer.set(peer, (newer.get(peer) ?? 0) + 1);
    return (newer.get(peer) ?? 0) > count;
  });
}
