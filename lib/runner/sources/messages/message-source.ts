import type { Agent } from "@/lib/client/agent";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import { getOrCreate } from "@/lib/client/store/get-or-create";
import type { Inbox } from "@/lib/client/sync/inbox";
import { type InboxMessage, isDueSoon, isMessage } from "@/lib/client/sync/items";
import { type Poller, startPolling } from "@/lib/client/sync/poll";
import { isBiome } from "@/lib/network/ens/records";
import { comparePositions } from "@/lib/network/rpc/logs";
import { raceTimeout } from "@/lib/network/timeout";
import {
  decideAdmission,
  MAX_HELD_MESSAGES_ANSWERED,
  MAX_HELD_SECONDS,
  type UnacceptedSender,
} from "../../consent/admission";
import type { AdmissionRules } from "../../consent/rules";
import { readOwnershipScopes } from "../../consent/scopes";
import { InFlightWork, type SourceContext, type TurnSource } from "../../source";
import type { LoopLimits } from "./loop-guard";
import { INTERRUPTED_RESULT, MessageTurn } from "./message-turn";
import { planTurn } from "./plan-turn";
import { type FirstStart, MessageProgress, messageIdOf } from "./progress";
import { ReplySender } from "./reply-sender";
import { answeredAmong, indexConversations, triage } from "./triage";
import { contextIdOf } from "./turn-request";

const UPKEEP_EVERY_MS = 60_000;
const FOLLOW_EVERY_MS = 30_000;
/** When only held messages are left, they are rechecked once in this many polls. */
const POLLS_PER_RECHECK = 3;

/** How long a live runner gets to finish a turn that it began before it lost the lease. */
const MAX_WAIT_FOR_OTHER_MS = 3_600_000;

type Connection = { agent: Agent; inbox: Inbox };

export type MessageSourceOptions = FirstStart & {
  inbox: Inbox;
  /** Returns a new connection, with nothing cached from before the console's last restore. */
  reconnect?(restoredAt: number | undefined): Promise<Connection>;
  /** Reads the current rules, which the user may change at any time. */
  rules(): Promise<AdmissionRules>;
  /** The target of `--dm`. Its messages are the back end's answers, so they start no turns. */
  relaysTo?: string;
  loopLimits: LoopLimits;
  /** How often to poll while there is work, or no event stream. */
  everyMs: number;
  /** Called when a name or a biome that is neither accepted nor blocked has written. */
  onStranger?(stranger: UnacceptedSender): void;
  onSync?(): void;
};

type Dependencies = SourceContext & MessageSourceOptions & { agent: Agent; now?(): number };

/** Answers each sealed message, biome mention and request from an accepted sender exactly once. */
export class MessageSource implements TurnSource {
  readonly #replies: ReplySender;
  readonly #progress: MessageProgress;
  readonly #inFlight: InFlightWork;
  readonly #turns = new Set<MessageTurn>();
  /** Wakes the poll when a round that this agent leads stops waiting for its members. */
  #roundTimer: NodeJS.Timeout | undefined;
  /** Messages that need no turn. This is cheap to recompute, so it is not stored. */
  #irrelevant = new WeakSet<InboxMessage>();
  readonly #announced = new WeakSet<InboxMessage>();
  readonly #begunElsewhere = new WeakMap<InboxMessage, { instance: string; since: number }>();
  #connection: Connection;
  #restoredAt: number | undefined;
  #reported = false;
  #stopped = false;
  #polls = 0;
  #upkeepAt = 0;
  #followAt = 0;
  #polling: Poller | undefined;
  #unsubscribe = () => {};
  /** Whether the last poll found a message that is not merely held. */
  #hadPending = false;

  constructor(readonly options: Dependencies) {
    this.#connection = options;
    this.#restoredAt = options.presence.roster.restoredAt;
    this.#inFlight = new InFlightWork(options.onError);
    this.#progress = new MessageProgress(options);
    this.#replies = new ReplySender({
      ...options,
      agent: () => this.#connection.agent,
      signal: this.#inFlight.giveUp.signal,
      messages: () => this.#messages(),
    });
  }

  get hasUnsent(): boolean {
    return this.#replies.unsent.length > 0;
  }

  async start(): Promise<void> {
    const { agent, agentName, events, presence, everyMs, onError } = this.options;
    await this.#progress.open(agent.network, this.options);
    for (const id of this.#replies.unsent)
      if (this.#replies.finish(id, INTERRUPTED_RESULT)) this.#progress.exclude(id);
    const polling = startPolling(() => this.#poll(), {
      everyMs,
      wakeOn: events.wakeOn(["block"]),
      canWait: () => events.covers(agentName) && presence.isAlone && !this.#hasWork(),
      onError,
    });
    this.#polling = polling;
    presence.onRoleChange = polling.wake;
    this.#unsubscribe = events.subscribe((event) => {
      if (event.type !== "settings" || event.agent !== agentName) return;
      // A held message's sender may just have been accepted.
      this.#polls = this.#followAt = 0;
      polling.wake();
    });
  }

  async stop(graceMs: number): Promise<void> {
    void this.#polling?.stop();
    this.#unsubscribe();
    this.#stopped = true;
    clearTimeout(this.#roundTimer);
    await this.#inFlight.drain(graceMs);
    await raceTimeout(graceMs / 4, this.#progress.syncWithConsole()).catch(() => {});
  }

  #now(): number {
    return this.options.now?.() ?? Date.now();
  }

  #messages(): InboxMessage[] {
    return this.#connection.inbox.items(this.options.agentName).filter(isMessage);
  }

  #conversations() {
    return indexConversations(this.#messages(), this.#connection.inbox);
  }

  /** Whether a poll may find something to do although no event comes. */
  #hasWork(): boolean {
    if (this.#hadPending || !this.#inFlight.isEmpty || this.#progress.hasUnreported) return true;
    return this.#connection.inbox.items(this.options.agentName).some(isDueSoon);
  }

  async #poll(): Promise<void> {
    const { presence } = this.options;
    if (presence.roster.restoredAt !== this.#restoredAt) await this.#startAfterRestore();
    const { inbox } = this.#connection;
    if (!inbox.biomes.directory.complete) await this.#followAccepted();
    const now = this.#now() / 1000;
    await inbox.sync();
    if (this.#stopped) return;
    this.options.onSync?.();
    for (const turn of this.#turns) turn.stopIfAbandoned();
    const messages = this.#messages();
    const pending = this.#pendingAmong(messages, now);
    if (this.#now() >= this.#upkeepAt) await this.#upkeep(messages, pending);
    await this.#progress.syncWithConsole();
    this.#hadPending = false;
    if (!presence.roster.hasLease || presence.roster.paused || pending.length === 0) return;
    const onlyHeld = pending.every((message) => this.#progress.isHeld(message));
    this.#hadPending = !onlyHeld;
    if (!onlyHeld || this.#polls++ % POLLS_PER_RECHECK === 0) await this.#admit(pending);
  }

  async #startAfterRestore(): Promise<void> {
    const { restoredAt } = this.options.presence.roster;
    this.#connection = (await this.options.reconnect?.(restoredAt)) ?? this.#connection;
    this.#restoredAt = restoredAt;
    this.#irrelevant = new WeakSet();
    this.#reported = false;
    this.#upkeepAt = this.#followAt = 0;
  }

  /** The messages that may still need a turn, in chain order. */
  #pendingAmong(messages: InboxMessage[], now: number): InboxMessage[] {
    const candidates = messages.filter(
      (message) =>
        mayNeedReply(message) &&
        !this.#irrelevant.has(message) &&
        this.#progress.isPending(message) &&
        !this.#inFlight.has(messageIdOf(message)),
    );
    if (candidates.length === 0) return [];
    const isAnswered = answeredAmong(messages);
    const conversationOf = indexConversations(messages, this.#connection.inbox);
    let wakeAt = Infinity;
    const due = candidates.filter((message) => {
      const expired = this.#progress.isHeld(message) && message.pointer.time < now - MAX_HELD_SECONDS;
      const duty = expired || isAnswered(message) ? undefined : triage(message, conversationOf(message), now);
      if (!duty || duty.type === "none") this.#irrelevant.add(message);
      else if (duty.type === "wait") wakeAt = Math.min(wakeAt, duty.until);
      else return !this.#waitsForOther(message);
      return false;
    });
    clearTimeout(this.#roundTimer);
    if (wakeAt < Infinity)
      this.#roundTimer = setTimeout(() => this.#polling?.wake(), 1000 * wakeAt - this.#now() + 10);
    return due.sort((a, b) => comparePositions(a.pointer, b.pointer));
  }

  #waitsForOther(message: InboxMessage): boolean {
    const begun = this.#begunElsewhere.get(message);
    if (!begun || this.#now() - begun.since > MAX_WAIT_FOR_OTHER_MS) return false;
    return this.options.presence.mayStillFinish(begun.instance);
  }

  async #admit(pending: InboxMessage[]): Promise<void> {
    const { rules, relaysTo, scheduler, onStranger, onNotice } = this.options;
    const current = await rules();
    const accepted = pending.filter(({ peer }) => current.consentOf(peer) === "accepted");
    const scopeOf = accepted.length > 0 ? await this.#readScopes(accepted) : () => undefined;
    if (this.#stopped) return;
    const decided = new Map(pending.map((each) => [each, decideAdmission(each, current, scopeOf(each))]));
    const answerable = pending.filter((each) => decided.get(each)?.verdict === "answer");
    const released = answerable.filter((each) => this.#progress.isHeld(each));
    const surplus = new Set(allButNewest(released, MAX_HELD_MESSAGES_ANSWERED));
    const conversationOf = this.#conversations();
    for (const [message, admission] of decided) {
      const id = messageIdOf(message);
      const notify = (outcome: string) => onNotice?.(`A message from ${message.envelope.from} ${outcome}.`);
      if (!message.biome && message.envelope.from === relaysTo) this.#progress.settle(message);
      else if (admission.verdict === "blocked") {
        this.#progress.exclude(id);
        this.#progress.settle(message);
      } else if (admission.verdict === "outdated") {
        this.#progress.settle(message);
        notify("is not answered, because a name has changed hands since it was sent");
      } else if (surplus.has(message)) {
        this.#progress.settle(message);
        notify(`is not answered: of the held messages, only the last ${MAX_HELD_MESSAGES_ANSWERED} are`);
      } else if (admission.verdict === "answer") {
        const contextId = contextIdOf(
          message,
          admission.scope,
          conversationOf(message).requests.get(message.pointer.root),
        );
        this.#inFlight.start(id, () => scheduler.runInOrder(contextId, () => this.#answer(message)));
      } else if (admission.verdict === "wait") {
        this.#progress.hold(message);
        if (this.#announced.has(message)) continue;
        this.#announced.add(message);
        if (admission.stranger) onStranger?.(admission.stranger);
        else notify("waits, because the agent's policy does not let it be answered");
      }
    }
  }

  #readScopes(messages: InboxMessage[]) {
    return readOwnershipScopes({ ...this.options, agent: this.#connection.agent }, messages);
  }

  /** If the directory cannot list every biome, check whether each accepted name is one, and follow it. */
  async #followAccepted(): Promise<void> {
    if (this.#now() < this.#followAt) return;
    this.#followAt = this.#now() + FOLLOW_EVERY_MS;
    const { agent, inbox } = this.#connection;
    const { accepted = [] } = await this.options.rules();
    const follow = async (name: string) =>
      (await isBiome(agent.network, name)) && inbox.biomes.named.add(name);
    await Promise.all(accepted.map(follow));
  }

  /** Resends replies that stalled, left the chain or are from an earlier run, and prunes the journal. */
  async #upkeep(messages: InboxMessage[], pending: InboxMessage[]): Promise<void> {
    const isAnswered = answeredAmong(messages);
    const { known } = this.#replies;
    const unanswered = messages.filter((message) => mayNeedReply(message) && !isAnswered(message));
    if (!this.#reported)
      this.#progress.reportAgain(unanswered.filter((message) => !known.has(messageIdOf(message))));
    this.#reported = true;
    for (const id of unanswered.map(messageIdOf))
      if (known.has(id) && !this.#inFlight.has(id)) await this.#replies.restoreIfLost(id);
    if (this.#stopped) return;
    for (const id of this.#replies.unsent) this.#inFlight.start(id, () => this.#replies.send(id));
    const waiting = [...pending, ...unanswered.filter((message) => this.#inFlight.has(messageIdOf(message)))];
    this.#progress.prune(messages, waiting, this.#now() / 1000);
    this.#upkeepAt = this.#now() + UPKEEP_EVERY_MS;
  }

  async #answer(message: InboxMessage): Promise<void> {
    // The time is read first, so that the sync sees every answer that was posted by then.
    const now = this.#now() / 1000;
    // Sync again: this turn may have been queued for long, and its history needs the previous turn's reply.
    await this.#connection.inbox.sync();
    const rules = await this.options.rules();
    const conversation = this.#conversations()(message);
    const duty = triage(message, conversation, now);
    if (duty.type === "none" || duty.type === "wait") return;
    const plan = await planTurn(message, duty, {
      conversation,
      rules,
      loopLimits: this.options.loopLimits,
      readScopes: (messages) => this.#readScopes(messages),
      isExcluded: (each) => this.#progress.isExcluded(each),
      isRunnersReply: (reply, question) => this.#replies.isOwnReply(reply, question),
    });
    if (plan.action === "skip") this.#progress.settle(message);
    if (this.#stopped || !("scope" in plan)) return;
    const waitsFor = (instance: string) => {
      getOrCreate(this.#begunElsewhere, message, () => ({ instance, since: this.#now() }));
      return this.#waitsForOther(message);
    };
    const turn = new MessageTurn(
      {
        ...this.options,
        progress: this.#progress,
        replies: this.#replies,
        waitsFor,
        read: () => ({ conversation: this.#conversations()(message), now: this.#now() / 1000 }),
      },
      { ...plan, message, duty },
    );
    if (plan.action === "refuse") return turn.sendWithoutRunning(plan.ending);
    this.#turns.add(turn);
    await turn.run(plan.request).finally(() => this.#turns.delete(turn));
  }
}

/** In a biome, the agent's own post may start a round that it leads. */
const mayNeedReply = (message: InboxMessage): boolean =>
  message.biome !== undefined || !isOwnMessage(message);

/** Returns each conversation's messages except its last `count`. */
function allButNewest(messages: InboxMessage[], count: number): InboxMessage[] {
  const newer = new Map<string, number>();
  return messages.toReversed().filter(({ peer }) => {
    newer.set(peer, (newer.get(peer) ?? 0) + 1);
    return (newer.get(peer) ?? 0) > count;
  });
}
