import type { Agent } from "@/lib/client/agent";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import type { Inbox } from "@/lib/client/sync/inbox";
import { type InboxMessage, isDueSoon, isMessage } from "@/lib/client/sync/items";
import { type Poller, startPolling } from "@/lib/client/sync/poll";
import { isBiome } from "@/lib/network/ens/records";
import { comparePositions } from "@/lib/network/rpc/logs";
import { raceTimeout } from "@/lib/network/timeout";
import { MAX_HELD_SECONDS } from "../../consent/admission";
import { InFlightWork, type SourceContext, type TurnSource } from "../../source";
import { type Connection, type DispatchOptions, MessageDispatcher } from "./dispatcher";
import { INTERRUPTED_RESULT } from "./message-turn";
import { type FirstStart, MessageProgress, messageIdOf } from "./progress";
import { ReplySender } from "./reply-sender";
import { answeredAmong, type Duty, indexConversations, triage } from "./triage";

const UPKEEP_EVERY_MS = 60_000;
const FOLLOW_EVERY_MS = 30_000;
/** When only held messages are left, they are rechecked once in this many polls. */
const POLLS_PER_RECHECK = 3;

export type MessageSourceOptions = FirstStart &
  DispatchOptions & {
    inbox: Inbox;
    /** Returns a new connection, with nothing cached from before the console's last restore. */
    reconnect?(restoredAt: number | undefined): Promise<Connection>;
    /** How often to poll while there is work, or no event stream. */
    everyMs: number;
    onSync?(): void;
  };

type Dependencies = SourceContext & MessageSourceOptions & { agent: Agent; now?(): number };

/** Answers each sealed message, biome mention and request from an accepted sender exactly once. */
export class MessageSource implements TurnSource {
  readonly #replies: ReplySender;
  readonly #progress: MessageProgress;
  readonly #inFlight: InFlightWork;
  readonly #dispatcher: MessageDispatcher;
  /** Wakes the poll when a round that this agent leads stops waiting for its members. */
  #roundTimer: NodeJS.Timeout | undefined;
  /** Messages that need no turn. This is cheap to recompute, so it is not stored. */
  #irrelevant = new WeakSet<InboxMessage>();
  #connection: Connection;
  #restoredAt: number | undefined;
  #reported = false;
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
    this.#dispatcher = new MessageDispatcher({
      ...options,
      progress: this.#progress,
      replies: this.#replies,
      inFlight: this.#inFlight,
      connection: () => this.#connection,
      messages: () => this.#messages(),
      conversations: () => indexConversations(this.#messages(), this.#connection.inbox),
      now: () => this.#now(),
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
      wakeOn: events.wakeOnBlocks((parties) => this.#connection.inbox.concerns(parties)),
      canWait: () => events.covers(agentName) && presence.isAlone && !this.#hasWork(),
      onError,
    });
    this.#polling = polling;
    presence.onRoleChange = polling.wake;
    const { activity } = this.options.scheduler.options;
    activity?.subscribe(polling.wake);
    if (activity)
      activity.onRetry = (turnId) =>
        presence.roster.hasLease && !presence.roster.paused && this.#dispatcher.retry(turnId);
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
    this.#dispatcher.isStopped = true;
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
    const mark = this.#dispatcher.beforeSync();
    await inbox.sync();
    if (this.#dispatcher.isStopped) return;
    this.options.onSync?.();
    const messages = this.#messages();
    const duties = this.#pendingAmong(messages, mark.now);
    const pending = [...duties.keys()];
    const pendingIds = new Set(pending.map(messageIdOf));
    this.#dispatcher.records.keepOnly(
      (id) => pendingIds.has(id) || this.#inFlight.has(id) || this.#inFlight.has(`stop ${id}`),
    );
    this.#dispatcher.review(messages);
    if (this.#now() >= this.#upkeepAt) await this.#upkeep(messages, pending);
    await this.#progress.syncWithConsole();
    this.#hadPending = false;
    if (!presence.roster.hasLease || presence.roster.paused || pending.length === 0) return;
    const onlyHeld = pending.every((message) => this.#progress.isHeld(message));
    const isDue = (message: InboxMessage) =>
      !this.#progress.isHeld(message) && duties.get(message)?.type !== "wait";
    this.#hadPending = !this.options.scheduler.isOverBudget && pending.some(isDue);
    if (!onlyHeld || this.#polls++ % POLLS_PER_RECHECK === 0) await this.#dispatcher.admit(duties, mark);
  }

  async #startAfterRestore(): Promise<void> {
    const { restoredAt } = this.options.presence.roster;
    this.#connection = (await this.options.reconnect?.(restoredAt)) ?? this.#connection;
    this.#restoredAt = restoredAt;
    this.#irrelevant = new WeakSet();
    this.#reported = false;
    this.#upkeepAt = this.#followAt = 0;
  }

  /** The messages that may still need a turn, in chain order, each with what it asks of the agent. */
  #pendingAmong(messages: InboxMessage[], now: number): Map<InboxMessage, Duty> {
    const candidates = messages.filter(
      (message) =>
        mayNeedReply(message) &&
        !this.#irrelevant.has(message) &&
        this.#progress.isPending(message) &&
        !this.#inFlight.has(messageIdOf(message)),
    );
    const duties = new Map<InboxMessage, Duty>();
    if (candidates.length === 0) return duties;
    const isAnswered = answeredAmong(messages);
    const conversationOf = indexConversations(messages, this.#connection.inbox);
    let wakeAt = Infinity;
    for (const message of candidates.sort((a, b) => comparePositions(a.pointer, b.pointer))) {
      const expired = this.#progress.isHeld(message) && message.pointer.time < now - MAX_HELD_SECONDS;
      const duty = expired || isAnswered(message) ? undefined : triage(message, conversationOf(message), now);
      if (duty?.type === "wait") wakeAt = Math.min(wakeAt, duty.until);
      if (duty?.type === "skip" && !this.#progress.isHeld(message)) {
        const request = conversationOf(message).requests.get(message.pointer.root);
        this.#dispatcher.records.skip({ message, request }, duty.reason);
      }
      if (!duty || duty.type === "none" || duty.type === "skip") this.#irrelevant.add(message);
      else if (!this.#dispatcher.waitsForOther(message)) duties.set(message, duty);
    }
    clearTimeout(this.#roundTimer);
    if (wakeAt < Infinity)
      this.#roundTimer = setTimeout(() => this.#polling?.wake(), 1000 * wakeAt - this.#now() + 10);
    return duties;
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
    if (this.#dispatcher.isStopped) return;
    for (const id of this.#replies.unsent) this.#inFlight.start(id, () => this.#replies.send(id));
    const waiting = [...pending, ...unanswered.filter((message) => this.#inFlight.has(messageIdOf(message)))];
    this.#progress.prune(messages, waiting, this.#now() / 1000);
    this.#upkeepAt = this.#now() + UPKEEP_EVERY_MS;
  }
}

/** In a biome, the agent's own post may start a round that it leads. */
const mayNeedReply = (message: InboxMessage): boolean =>
  message.biome !== undefined || !isOwnMessage(message);
