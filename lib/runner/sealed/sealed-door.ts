import { partsAsText } from "@/lib/a2a/guards/prompt";
import type { Agent } from "@/lib/client/agent";
import { channelOf, isOwn } from "@/lib/client/conversations";
import type { Standing } from "@/lib/client/settings";
import type { Inbox } from "@/lib/client/sync/inbox";
import { isMessage, type Message } from "@/lib/client/sync/items";
import { type Poll, poll } from "@/lib/client/sync/poll";
import { isBiome } from "@/lib/network/ens-records";
import { comparePositions } from "@/lib/network/logs";
import { LIMITS } from "@/lib/protocol/limits";
import { receiveDenial } from "@/lib/protocol/permissions";
import { type AgentPolicy, policyForBiome } from "@/lib/protocol/policy";
import type { Finish, Output } from "../backend";
import type { Journal } from "../journal";
import type { Turns } from "../turns";
import { type Bounds, courtesyFor, ENOUGH, mentions } from "./etiquette";
import { Replies } from "./replies";
import { contextOf, requestOf } from "./request";

/** A message may arrive a moment before the dashboard has saved that its sender is accepted. */
const GRACE_MS = 60_000;
const DRAFT_EVERY_MS = 500;
const RESEND_EVERY_MS = 60_000;
const FOLLOW_EVERY_MS = 30_000;

const INTERRUPTED: Finish = { state: "failed", reason: "The runner stopped in the middle of this turn." };

export type Rules = {
  policy: AgentPolicy;
  standingOf(name: string): Standing | undefined;
  accepted?: string[];
};

export type SealedOptions = {
  inbox: Inbox;
  /** As they are now, since the user may change them at any time. */
  rules(): Promise<Rules>;
  /** At a first start: the block after which messages are answered. */
  since(): Promise<number>;
  /** A name whose messages are the back end's answers, and not turns. */
  relaysTo?: string;
  bounds: Bounds;
  everyMs: number;
  /** A name or a biome that is neither accepted nor blocked has written. */
  onStranger?(peer: string): void;
};

type Options = SealedOptions & {
  agent: Agent;
  journal: Journal;
  turns: Turns;
  onError(error: unknown): void;
};

/** Not by its place, which a reorganisation changes. */
const idOf = ({ envelope: { from, nonce } }: Message): string => `${from} ${nonce}`;

/** Answers the sealed messages and biome mentions that an agent's user has accepted, each one once. */
export class SealedDoor {
  readonly #stopping = new AbortController();
  readonly #replies: Replies;
  /** Messages that have been begun or passed over. */
  readonly #handled: Set<string>;
  readonly #underWay = new Map<string, Promise<void>>();
  readonly #firstSeen = new Map<string, number>();
  #since = Infinity;
  #resendAt = 0;
  #followAt = 0;
  #polling: Poll | undefined;

  constructor(readonly options: Options) {
    this.#handled = new Set(options.journal.ids("handled"));
    this.#replies = new Replies({
      ...options,
      signal: this.#stopping.signal,
      messages: () => this.#messages(),
      policy: async () => (await options.rules()).policy,
    });
  }

  get hasUnsent(): boolean {
    return this.#replies.unsent.length > 0;
  }

  async open(): Promise<void> {
    const { journal, since, everyMs, onError } = this.options;
    this.#since = await journal.fact("since", since);
    for (const id of this.#replies.unsent) {
      this.#pass(id);
      this.#replies.finish(id, INTERRUPTED);
    }
    this.#polling = poll(() => this.#round(), { everyMs, onError });
  }

  /** Goes on delivering for `partingMs`. What is left then goes out at the next start. */
  async stop(partingMs: number): Promise<void> {
    void this.#polling?.stop();
    this.#since = Infinity;
    const timer = setTimeout(() => this.#stopping.abort(), partingMs);
    await Promise.all(this.#underWay.values());
    clearTimeout(timer);
    this.#stopping.abort();
  }

  #messages(): Message[] {
    return this.options.inbox.items().filter(isMessage);
  }

  async #round(): Promise<void> {
    const { agent, inbox, rules, turns } = this.options;
    if (!inbox.biomes.directory.whole) await this.#followAccepted();
    await inbox.sync();
    if (this.#stopping.signal.aborted) return;
    this.#resend();
    const fresh = this.#messages()
      .filter((message) => message.pointer.block > this.#since && !isOwn(message))
      .filter((message) => !this.#handled.has(idOf(message)) && !this.#underWay.has(idOf(message)))
      .sort((a, b) => comparePositions(a.pointer, b.pointer));
    if (fresh.length === 0) return;
    const current = await rules();
    if (this.#since === Infinity) return;
    for (const message of fresh) {
      const id = idOf(message);
      const addressed = message.biome
        ? mentions(message.text, agent.identity.name)
        : message.peer !== this.options.relaysTo;
      if (addressed && isWelcome(message, current))
        this.#track(id, () => turns.inOrder(contextOf(message), () => this.#answer(message)));
      else if (!addressed) this.#pass(id);
      else {
        if (!this.#firstSeen.has(id) && !current.standingOf(message.peer))
          this.options.onStranger?.(message.peer);
        if (this.#hasWaited(id)) this.#pass(id);
      }
    }
  }

  /** Where the directory cannot find its biomes, any name that the user has accepted may be one. */
  async #followAccepted(): Promise<void> {
    if (Date.now() < this.#followAt) return;
    this.#followAt = Date.now() + FOLLOW_EVERY_MS;
    const { agent, inbox, rules } = this.options;
    const names = (await rules()).accepted ?? [];
    await Promise.all(
      names.map(async (name) => (await isBiome(agent.network, name)) && inbox.biomes.named.add(name)),
    );
  }

  /** Replies from an earlier run, and those that were held up, as by a lack of gas. */
  #resend(): void {
    if (Date.now() < this.#resendAt) return;
    this.#resendAt = Date.now() + RESEND_EVERY_MS;
    for (const id of this.#replies.unsent)
      if (!this.#underWay.has(id)) this.#track(id, () => this.#replies.send(id));
  }

  #track(id: string, work: () => Promise<void>): void {
    const ended = work()
      .catch(this.options.onError)
      .finally(() => this.#underWay.delete(id));
    this.#underWay.set(id, ended);
  }

  #hasWaited(id: string): boolean {
    const first = this.#firstSeen.get(id) ?? Date.now();
    this.#firstSeen.set(id, first);
    return Date.now() - first > GRACE_MS;
  }

  #pass(id: string): void {
    this.options.journal.put("handled", id, true);
    this.#handled.add(id);
    this.#firstSeen.delete(id);
  }

  async #answer(message: Message): Promise<void> {
    const { inbox, rules, bounds } = this.options;
    const id = idOf(message);
    // It may have waited long, and the reply to the turn before it belongs in its history.
    await inbox.sync();
    const current = await rules();
    if (this.#since === Infinity) return;
    const earlier = this.#messages().filter(
      (each) =>
        each.peer === message.peer &&
        each.biome === message.biome &&
        (isOwn(each) || comparePositions(each.pointer, message.pointer) < 0) &&
        current.standingOf(each.envelope.from) !== "blocked",
    );
    const answered = earlier.some((each) => isOwn(each) && each.envelope.replyTo === message.pointer.root);
    const courtesy =
      answered || !isWelcome(message, current) ? "ignore" : courtesyFor(message, earlier, bounds);
    if (courtesy === "ignore") return this.#pass(id);
    if (courtesy === "stop") this.#begin(message);
    const finish =
      courtesy === "stop"
        ? { state: "completed" as const, text: ENOUGH }
        : await this.#work(message, earlier);
    if (!finish) return;
    this.#replies.finish(id, finish);
    await this.#replies.send(id);
  }

  #begin(message: Message): void {
    this.#replies.draft(idOf(message), message);
    this.#pass(idOf(message));
  }

  async #work(message: Message, earlier: Message[]): Promise<Finish | undefined> {
    let written = "";
    let saving: NodeJS.Timeout | undefined;
    const save = () => {
      clearTimeout(saving);
      saving = undefined;
      this.#replies.draft(idOf(message), message, written);
    };
    const finish = await this.options.turns.run(requestOf(message, earlier), {
      room: LIMITS.textBytes,
      begin: async () => {
        this.#begin(message);
        return true;
      },
      send(output) {
        written += textOf(output);
        if (output.type !== "progress") saving ??= setTimeout(save, DRAFT_EVERY_MS);
      },
    });
    if (finish) save();
    return finish;
  }
}

function isWelcome({ peer, biome, envelope }: Message, { policy, standingOf }: Rules): boolean {
  const mayAnswer = biome ? policyForBiome(policy, biome).canPost : policy.public.canSend;
  return (
    standingOf(peer) === "accepted" &&
    standingOf(envelope.from) !== "blocked" &&
    mayAnswer &&
    !receiveDenial(policy, channelOf(peer, biome !== undefined))
  );
}

/** A message is only text, so an artifact is written into it. */
function textOf(output: Output): string {
  if (output.type === "artifact")
    return `${output.append ? "" : "\n\n"}${partsAsText(output.artifact.parts)}`;
  return output.type === "text" ? output.text : "";
}
