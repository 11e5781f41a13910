import { LOOP_LIMIT_NOTICE } from "@/lib/a2a/task/reply-status";
import type { Agent } from "@/lib/client/agent";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import { parseForward } from "@/lib/client/conversations/forward";
import { parseLeaveNotice } from "@/lib/client/conversations/leave-notice";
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
import { type LoopLimits, loopGuard } from "./loop-guard";
import { mentionsName } from "./mentions";
import { INTERRUPTED_RESULT, MessageTurn } from "./message-turn";
import { type FirstStart, MessageProgress, messageIdOf } from "./progress";
import { ReplySender } from "./reply-sender";
import { buildTurnHistory, contextIdOf, recentInThread, toTurnRequest } from "./turn-request";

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
};

type Dependencies = SourceContext & MessageSourceOptions & { agent: Agent; now?(): number };

/** Answers each sealed message and biome mention from an accepted sender exactly once. */
export class MessageSource implements TurnSource {
  readonly #replies: ReplySender;
  readonly #progress: MessageProgress;
  readonly #inFlight: InFlightWork;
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
    await inbox.sync();
    if (this.#stopped) return;
    const messages = this.#messages();
    const pending = this.#pendingAmong(messages);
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
  #pendingAmong(messages: InboxMessage[]): InboxMessage[] {
    const candidates = messages.filter(
      (message) =>
        !isOwnMessage(message) &&
        !this.#irrelevant.has(message) &&
        this.#progress.isPending(message) &&
        !this.#inFlight.has(messageIdOf(message)),
    );
    if (candidates.length === 0) return [];
    const isAnswered = answeredAmong(messages);
    const heldSince = this.#now() / 1000 - MAX_HELD_SECONDS;
    for (const message of candidates) {
      const expired = this.#progress.isHeld(message) && message.pointer.time < heldSince;
      const unaddressed = message.biome && !this.#progress.isHeld(message) && !isMentioned(message);
      if (expired || unaddressed || parseLeaveNotice(message) || isAnswered(message))
        this.#irrelevant.add(message);
    }
    return candidates
      .filter((message) => !this.#irrelevant.has(message) && !this.#waitsForOther(message))
      .sort((a, b) => comparePositions(a.pointer, b.pointer));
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
        const contextId = contextIdOf(message, admission.scope);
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
    const unanswered = messages.filter((message) => !isOwnMessage(message) && !isAnswered(message));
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
    const { rules, loopLimits } = this.options;
    // Sync again: this turn may have been queued for long, and its history needs the previous turn's reply.
    await this.#connection.inbox.sync();
    const current = await rules();
    const earlier = this.#messages().filter(
      (each) =>
        each.peer === message.peer &&
        each.biome === message.biome &&
        (isOwnMessage(each) || comparePositions(each.pointer, message.pointer) < 0) &&
        current.consentOf(each.envelope.from) !== "blocked" &&
        !parseLeaveNotice(each),
    );
    const recent = recentInThread(message, earlier);
    const scopeOf = await this.#readScopes([message, ...recent]);
    const admission = decideAdmission(message, current, scopeOf(message));
    // If the message should no longer be answered, leave it to the next poll.
    if (this.#stopped || admission.verdict !== "answer" || answeredAmong(earlier)(message)) return;
    const { scope } = admission;
    const decision = loopGuard(message, earlier, loopLimits);
    if (decision === "ignore") return this.#progress.settle(message);
    const waitsFor = (instance: string) => {
      getOrCreate(this.#begunElsewhere, message, () => ({ instance, since: this.#now() }));
      return this.#waitsForOther(message);
    };
    const deps = { ...this.options, progress: this.#progress, replies: this.#replies, waitsFor };
    const turn = new MessageTurn(deps, message, scope);
    if (decision === "stop") return turn.sendNotice(LOOP_LIMIT_NOTICE);
    const history = buildTurnHistory(scope, recent, scopeOf, (each) => this.#progress.isExcluded(each));
    await turn.run(toTurnRequest(message, scope, history));
  }
}

/** A name in a forward's attribution line does not count as a mention. */
const isMentioned = ({ text, reader }: InboxMessage): boolean =>
  mentionsName(parseForward(text).text, reader);

function answeredAmong(messages: InboxMessage[]): (message: InboxMessage) => boolean {
  const answered = new Set(
    messages.filter(isOwnMessage).map(({ peer, envelope }) => `${peer} ${envelope.replyTo}`),
  );
  return ({ peer, pointer }) => answered.has(`${peer} ${pointer.root}`);
}

/** Returns each conversation's messages except its last `count`. */
function allButNewest(messages: InboxMessage[], count: number): InboxMessage[] {
  const newer = new Map<string, number>();
  return messages.toReversed().filter(({ peer }) => {
    newer.set(peer, (newer.get(peer) ?? 0) + 1);
    return (newer.get(peer) ?? 0) > count;
  });
}
