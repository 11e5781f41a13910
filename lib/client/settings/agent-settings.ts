import pLimit from "p-limit";
import type { ConsoleSession } from "@/lib/network/console-session";
import { PassingError } from "@/lib/network/errors";
import type { AgentPolicy } from "@/lib/protocol/policy";
import type { Agent } from "../agent";
import { sameJson } from "../biomes/change";
import type { SealedStore } from "../store/sealed-store";
import { ChangeQueue, newChangeId } from "./change-queue";
import { applyChanges, changesMissingFrom, type SettingsChange, winningTime } from "./changes";
import { fetchRemote, SignInNeededError, saveRemote } from "./remote";
import { defaultSettings, type Settings } from "./settings";

const COLLECTION = "settings";
const WRITE_ATTEMPTS = 10;
/** A change that is this recent at its first attempt wins over all before it, however wrong this device's clock is. */
const JUST_MADE_MS = 2000;

/**
 * `settings` is the last copy that this device knew, with its `pending` changes applied. It is missing if the device
 * has never read them, and nothing may then be assumed.
 */
export type SettingsState = { settings?: Settings; pending: SettingsChange[] } & (
  | { status: "loading" | "saved" | "saving" }
  /** `unsaved` has changes pending. If it is not `durable`, they end with this page or process. */
  | { status: "unreadable" | "unsaved"; error: unknown; durable: boolean }
);

type Options = {
  agent: Agent;
  session: ConsoleSession;
  store: SealedStore;
  /** The policy to start from, if the console has none. */
  seedPolicy?(): AgentPolicy;
  onChange?(state: SettingsState): void;
};

/** `settings` is missing if they could not be read. With both, they were read but could not be written. */
type Exchange = { settings: Settings; error?: unknown } | { settings?: undefined; error: unknown };

/** The one owner of an agent's settings on a device, for the dashboard, the command, the SDK and the runner. */
export class AgentSettings {
  readonly #queue = new ChangeQueue(() => this.options.store);
  readonly #turn = pLimit(1);
  readonly #justMade = new Set<string>();
  #state: SettingsState = { status: "loading", pending: [] };
  #copy: Settings | undefined;
  #last: Exchange | undefined;
  #next: Promise<Exchange> | undefined;

  constructor(public options: Options) {}

  get state(): SettingsState {
    return this.#state;
  }

  /**
   * The settings as they are now, with this device's pending changes. Whatever sends or answers goes by these.
   * It rejects if they cannot be read. A wallet that is not signed in is asked to sign in.
   */
  async read(): Promise<Settings> {
    let { settings, error } = await this.#exchangeSoon();
    if (error instanceof SignInNeededError) {
      await this.options.session.signIn(this.options.agent.signer);
      ({ settings, error } = await this.#exchangeSoon());
    }
    if (!settings) throw error;
    return applyChanges(settings, this.#queue.changes);
  }

  /** Reads the console's copy and saves what is pending. It neither rejects nor prompts. */
  async refresh(): Promise<SettingsState> {
    await this.#exchangeSoon();
    return this.#state;
  }

  /** Like `refresh`, but it rejects unless the console has everything, sealed to the agent's present key. */
  async save(): Promise<void> {
    const { error } = await this.#exchangeSoon();
    if (error) throw error;
  }

  /** The change holds on this device at once. It resolves after the first attempt to save it, and never rejects. */
  async change(change: SettingsChange, at = Date.now()): Promise<SettingsState> {
    const id = newChangeId();
    const justMade = Date.now() - at < JUST_MADE_MS;
    if (justMade) this.#justMade.add(id);
    const known = applyChanges(this.#copy ?? defaultSettings(), this.#queue.changes);
    const storing = this.#queue.put({ id, change, at: justMade ? winningTime(known, { change, at }) : at });
    this.#publish();
    await storing;
    return this.refresh();
  }

  /** Replaces settings that the agent's keys do not open. Those that do open are left as they are. */
  async resetIfUnreadable(): Promise<void> {
    const { error } = await this.#turn(() => this.#exchange({ discardUnreadable: true }));
    if (error) throw error;
  }

  /** Callers that arrive during an exchange share the next one, so each gets a read that began after its call. */
  #exchangeSoon(): Promise<Exchange> {
    this.#next ??= this.#turn(() => {
      this.#next = undefined;
      return this.#exchange();
    });
    return this.#next;
  }

  async #exchange(how?: { discardUnreadable: boolean }): Promise<Exchange> {
    const { agent, session, store, seedPolicy } = this.options;
    const justMade = [...this.#justMade];
    let read: Settings | undefined;
    try {
      await this.#loadLocal();
      for (let attempt = 0; ; attempt++) {
        if (attempt === WRITE_ATTEMPTS)
          throw new PassingError(
            `The settings of ${agent.identity.name} keep changing elsewhere. Try again.`,
          );
        // Taken before the read, so that a copy from another tab is never newer than what the console gives.
        const copy = this.#copy;
        const remote = await fetchRemote(session, agent, how);
        const stored = remote.settings ?? copy ?? defaultSettings();
        read = applyChanges(stored, copy ? changesMissingFrom(stored, copy) : []);
        if (!read.policy && seedPolicy) read = { ...read, policy: seedPolicy() };
        for (const queued of this.#queue.changes) {
          const at = winningTime(read, queued);
          if (this.#justMade.has(queued.id) && at > queued.at) await this.#queue.put({ ...queued, at });
        }
        const changes = this.#queue.changes;
        const next = applyChanges(read, changes);
        const replaces = how?.discardUnreadable && !remote.settings && remote.revision > 0;
        const isSame =
          !replaces && !remote.sealedToFormerKey && sameJson(next, remote.settings ?? defaultSettings());
        if (!isSame && !(await saveRemote(session, agent, remote.revision, next))) continue;
        if (!sameJson(next, copy)) await store.put(COLLECTION, "", next);
        this.#copy = next;
        await this.#queue.remove(changes);
        for (const { id } of changes) this.#justMade.delete(id);
        this.#last = { settings: next };
        break;
      }
    } catch (error) {
      this.#copy = read ?? this.#copy;
      this.#last = read ? { settings: read, error } : { error };
    }
    for (const id of justMade) this.#justMade.delete(id);
    this.#publish();
    return this.#last;
  }

  /** Takes up what an earlier visit, or another tab or process, has left in the store. */
  async #loadLocal(): Promise<void> {
    await this.#queue.load();
    const stored = await this.options.store.get<Settings>(COLLECTION, "");
    const copy = stored && { ...defaultSettings(), ...stored };
    // The store is behind if the disk has refused a write.
    if (copy) this.#copy = applyChanges(copy, this.#copy ? changesMissingFrom(copy, this.#copy) : []);
    this.#publish();
  }

  #publish(): void {
    const { changes, isDurable: durable } = this.#queue;
    const known = {
      settings: this.#copy && applyChanges(this.#copy, changes),
      pending: changes.map(({ change }) => change),
    };
    const error = this.#last?.error;
    // The object stays the same while its content does, so that screens do not render at each poll.
    if (sameJson(known.settings, this.#state.settings)) known.settings = this.#state.settings;
    if (changes.length > 0)
      this.#state =
        error && this.#justMade.size === 0
          ? { ...known, status: "unsaved", error, durable }
          : { ...known, status: "saving" };
    else if (this.#last && !this.#last.settings)
      this.#state = { ...known, status: "unreadable", error, durable };
    else this.#state = { ...known, status: this.#last ? "saved" : "loading" };
    this.options.onChange?.(this.#state);
  }
}
