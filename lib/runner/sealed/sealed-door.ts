import type { Agent } from "@/lib/client/agent";
import { isOwn } from "@/lib/client/conversations";
import { parseForward } from "@/lib/client/forward";
import { parseLeaveNotice } from "@/lib/client/leave-notice";
import { remember } from "@/lib/client/remember";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import type { Inbox } from "@/lib/client/sync/inbox";
import { isMessage, type Message } from "@/lib/client/sync/items";
import { waitAtMost } from "@/lib/client/sync/patience";
import { type Poll, poll } from "@/lib/client/sync/poll";
import { isBiome } from "@/lib/network/ens-records";
import { comparePositions } from "@/lib/network/logs";
import type { Presence } from "../presence";
import type { Rules } from "../rules";
import type { Turns } from "../turns";
import { admissionOf, HELD_SECONDS, MAX_HELD_ANSWERED, type Stranger } from "./admission";
import { type Bounds, courtesyFor, ENOUGH } from "./etiquette";
import { mentions } from "./mentions";
import { idOf, Progress } from "./progress";
import { Replies } from "./replies";
import { contextOf, historyOf, recentInThread, requestOf } from "./request";
import { readScopes } from "./scopes";
import { INTERRUPTED, SealedTurn } from "./sealed-turn";

const UPKEEP_EVERY_MS = 60_000;
const FOLLOW_EVERY_MS = 30_000;
/** When only held messages are left, they are rechecked once in this many polls. */
const ROUNDS_PER_RECHECK = 3;

/** How long a live runner gets to finish a turn that it began before it lost the lease. */
const MAX_WAIT_FOR_OTHER_MS = 3_600_000;

type Connection = { agent: Agent; inbox: Inbox };

export type SealedOptions = {
  inbox: Inbox;
  /** Returns a new connection, with nothing cached from before the console's last restore. */
  reconnect?(): Promise<Connection>;
  /** Reads the current rules, which the user may change at any time. */
  rules(): Promise<Rules>;
  /** The block after which messages are answered. It is used only on the first start. */
  since(): Promise<number>;
  /** The target of `--dm`. Its messages are the back end's answers, so they start no turns. */
  relaysTo?: string;
  bounds: Bounds;
  everyMs: number;
  /** Called when a name or a biome that is neither accepted nor blocked has written. */
  onStranger?(stranger: Stranger): void;
};

type Options = SealedOptions & {
  agent: Agent;
  journal: SqliteStore;
  presence: Presence;
  turns: Turns;
  now?(): number;
  onError(error: unknown): void;
  onNotice?(text: string): void;
};

/** Answers each sealed message and biome mention from an accepted sender exactly once. */
export class SealedDoor {
  readonly #stopping = new AbortController();
  readonly #replies: Replies;
  readonly #progress: Progress;
  readonly #underWay = new Map<string, Promise<void>>();
  /** Messages that need no turn. This is cheap to recompute, so it is not stored. */
  #irrelevant = new WeakSet<Message>();
  readonly #announced = new WeakSet<Message>();
  readonly #begunElsewhere = new WeakMap<Message, { instance: string; since: number }>();
  #connection: Connection;
  #restoredAt: number | undefined;
  #shared = false;
  #stopped = false;
  #rounds = 0;
  #upkeepAt = 0;
  #followAt = 0;
  #polling: Poll | undefined;

  constructor(readonly options: Options) {
    this.#connection = options;
    this.#restoredAt = options.presence.roster.restoredAt;
    this.#progress = new Progress(options);
    this.#replies = new Replies({
      ...options,
      agent: () => this.#connection.agent,
      signal: this.#stopping.signal,
      messages: () => this.#messages(),
    });
  }

  get hasUnsent(): boolean {
    return this.#replies.unsent.length > 0;
  }

  async open(): Promise<void> {
    const { agent, since, everyMs, onError } = this.options;
    await this.#progress.open(agent.network, since);
    for (const id of this.#replies.unsent)
      if (this.#replies.finish(id, INTERRUPTED)) this.#progress.exclude(id);
    this.#polling = poll(() => this.#round(), { everyMs, onError });
  }

  /** Keeps delivering replies for `graceMs`. Any that remain are sent at the next start. */
  async stop(partingMs: number): Promise<void> {
    void this.#polling?.stop();
    this.#stopped = true;
    const timer = setTimeout(() => this.#stopping.abort(), partingMs);
    await Promise.all(this.#underWay.values());
    await waitAtMost(partingMs / 4, this.#progress.exchange()).catch(() => {});
    clearTimeout(timer);
    this.#stopping.abort();
  }

  #now(): number {
    return this.options.now?.() ?? Date.now();
  }

  #messages(): Message[] {
    return this.#connection.inbox.items().filter(isMessage);
  }

  async #round(): Promise<void> {
    const { presence } = this.options;
    if (presence.roster.restoredAt !== this.#restoredAt) await this.#startAfterRestore();
    const { inbox } = this.#connection;
    if (!inbox.biomes.directory.whole) await this.#followAccepted();
    await inbox.sync();
    if (this.#stopped) return;
    const messages = this.#messages();
    const open = this.#openAmong(messages);
    if (this.#now() >= this.#upkeepAt) await this.#upkeep(messages, open);
    await this.#progress.exchange();
    if (!presence.roster.hasLease || open.length === 0) return;
    const onlyHeld = open.every((message) => this.#progress.isHeld(message));
    if (!onlyHeld || this.#rounds++ % ROUNDS_PER_RECHECK === 0) await this.#admit(open);
  }

  async #startAfterRestore(): Promise<void> {
    const { restoredAt } = this.options.presence.roster;
    this.#connection = (await this.options.reconnect?.()) ?? this.#connection;
    this.#restoredAt = restoredAt;
    this.#irrelevant = new WeakSet();
    this.#shared = false;
    this.#upkeepAt = this.#followAt = 0;
  }

  /** The messages that may still need a turn, in chain order. */
  #openAmong(messages: Message[]): Message[] {
    const candidates = messages.filter(
      (message) =>
        !isOwn(message) &&
        !this.#irrelevant.has(message) &&
        this.#progress.isOpen(message) &&
        !this.#underWay.has(idOf(message)),
    );
    if (candidates.length === 0) return [];
    const isAnswered = answeredAmong(messages);
    const heldSince = this.#now() / 1000 - HELD_SECONDS;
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

  #waitsForOther(message: Message): boolean {
    const begun = this.#begunElsewhere.get(message);
    if (!begun || this.#now() - begun.since > MAX_WAIT_FOR_OTHER_MS) return false;
    return this.options.presence.mayStillFinish(begun.instance);
  }

  async #admit(open: Message[]): Promise<void> {
    const { rules, relaysTo, turns, onStranger, onNotice } = this.options;
    const current = await rules();
    const accepted = open.filter(({ peer }) => current.standingOf(peer) === "accepted");
    const scopeOf = accepted.length > 0 ? await readScopes(this.#scoping(), accepted) : () => undefined;
    if (this.#stopped) return;
    const judged = open.map((message) => ({ message, ...admissionOf(message, current, scopeOf(message)) }));
    const released = judged.filter(
      ({ message, verdict }) => verdict === "answer" && this.#progress.isHeld(message),
    );
    const surplus = new Set(
      allButNewest(
        released.map(({ message }) => message),
        MAX_HELD_ANSWERED,
      ),
    );
    for (const { message, ...admission } of judged) {
      const { from } = message.envelope;
      if (!message.biome && from === relaysTo) this.#progress.settle(message);
      else if (admission.verdict === "blocked") {
        this.#progress.exclude(idOf(message));
        this.#progress.settle(message);
      } else if (admission.verdict === "outdated") {
        this.#progress.settle(message);
        onNotice?.(
          `A message from ${from} is not answered, because a name has changed hands since it was sent.`,
        );
      } else if (surplus.has(message)) {
        this.#progress.settle(message);
        onNotice?.(
          `A message from ${from} is not answered: of the held messages, only the last ${MAX_HELD_ANSWERED} are.`,
        );
      } else if (admission.verdict === "answer") {
        this.#track(idOf(message), () =>
          turns.inOrder(contextOf(message, admission.scope), () => this.#answer(message)),
        );
      } else if (admission.verdict === "wait") {
        this.#progress.hold(message);
        if (this.#announced.has(message)) continue;
        this.#announced.add(message);
        if (admission.stranger) onStranger?.(admission.stranger);
        else
          onNotice?.(`A message from ${from} waits, because the agent's policy does not let it be answered.`);
      }
    }
  }

  #scoping() {
    return { ...this.options, agent: this.#connection.agent };
  }

  /** If the directory cannot list every biome, check whether each accepted name is one, and follow it. */
  async #followAccepted(): Promise<void> {
    if (this.#now() < this.#followAt) return;
    this.#followAt = this.#now() + FOLLOW_EVERY_MS;
    const { agent, inbox } = this.#connection;
    const names = (await this.options.rules()).accepted ?? [];
    await Promise.all(
      names.map(async (name) => (await isBiome(agent.network, name)) && inbox.biomes.named.add(name)),
    );
  }

  /** Resends replies that stalled, left the chain or are from an earlier run, and prunes the journal. */
  async #upkeep(messages: Message[], open: Message[]): Promise<void> {
    const isAnswered = answeredAmong(messages);
    const { known } = this.#replies;
    const unanswered = messages.filter((message) => !isOwn(message) && !isAnswered(message));
    if (!this.#shared) this.#progress.reshare(unanswered.filter((message) => !known.has(idOf(message))));
    this.#shared = true;
    for (const id of unanswered.map(idOf))
      if (known.has(id) && !this.#underWay.has(id)) await this.#replies.restoreIfLost(id);
    if (this.#stopped) return;
    for (const id of this.#replies.unsent)
      if (!this.#underWay.has(id)) this.#track(id, () => this.#replies.send(id));
    const waiting = [...open, ...unanswered.filter((message) => this.#underWay.has(idOf(message)))];
    this.#progress.prune(messages, waiting, this.#now() / 1000);
    this.#upkeepAt = this.#now() + UPKEEP_EVERY_MS;
  }

  #track(id: string, work: () => Promise<void>): void {
    const ended = work()
      .catch(this.options.onError)
      .finally(() => this.#underWay.delete(id));
    this.#underWay.set(id, ended);
  }

  async #answer(message: Message): Promise<void> {
    const { rules, bounds, turns, presence } = this.options;
    // Sync again: this turn may have been queued for long, and its history needs the previous turn's reply.
    await this.#connection.inbox.sync();
    const current = await rules();
    const earlier = this.#messages().filter(
      (each) =>
        each.peer === message.peer &&
        each.biome === message.biome &&
        (isOwn(each) || comparePositions(each.pointer, message.pointer) < 0) &&
        current.standingOf(each.envelope.from) !== "blocked" &&
        !parseLeaveNotice(each),
    );
    const recent = recentInThread(message, earlier);
    const scopeOf = await readScopes(this.#scoping(), [message, ...recent]);
    const admission = admissionOf(message, current, scopeOf(message));
    // If the message should no longer be answered, leave it to the next poll.
    if (this.#stopped || admission.verdict !== "answer" || answeredAmong(earlier)(message)) return;
    const { scope } = admission;
    const courtesy = courtesyFor(message, earlier, bounds);
    if (courtesy === "ignore") return this.#progress.settle(message);
    const waitsFor = (instance: string) => {
      remember(this.#begunElsewhere, message, () => ({ instance, since: this.#now() }));
      return this.#waitsForOther(message);
    };
    const turn = new SealedTurn(
      { turns, presence, progress: this.#progress, replies: this.#replies, waitsFor },
      message,
      scope,
    );
    if (courtesy === "stop") return turn.say(ENOUGH);
    const history = historyOf(scope, recent, scopeOf, (each) => this.#progress.isExcluded(each));
    await turn.run(requestOf(message, scope, history));
  }
}

/** A name in a forward's attribution line does not count as a mention. */
const isMentioned = ({ text, reader }: Message): boolean => mentions(parseForward(text).text, reader);

function answeredAmong(messages: Message[]): (message: Message) => boolean {
  const answered = new Set(messages.filter(isOwn).map(({ peer, envelope }) => `${peer} ${envelope.replyTo}`));
  return ({ peer, pointer }) => answered.has(`${peer} ${pointer.root}`);
}

/** Returns each conversation's messages except its last `count`. */
function allButNewest(messages: Message[], count: number): Message[] {
  const newer = new Map<string, number>();
  return messages.toReversed().filter(({ peer }) => {
    newer.set(peer, (newer.get(peer) ?? 0) + 1);
    return (newer.get(peer) ?? 0) > count;
  });
}
