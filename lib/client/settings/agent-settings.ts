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
/** A change this recent at its first attempt beats all earlier ones, even if this device's clock is wrong. */
const JUST_MADE_MS = 2000;

/**
 * `settings` is this device's last known copy, with the `pending` changes applied. It is missing if the
 * device has never read the settings, and callers must not then assume defaults.
 */
export type SettingsState = { settings?: Settings; pending: SettingsChange[] } & (
  | { status: "loading" | "saved" | "saving" }
  /** `unsaved` has pending changes. Unless `durable`, they are lost when this page or process ends. */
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

/** `settings` is missing if the read failed. If both fields are set, only the write failed. */
type Exchange = { settings: Settings; error?: unknown } | { settings?: undefined; error: unknown };

/** The only reader and writer of an agent's settings, for the dashboard, command, SDK and runner. */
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
   * Loads the current settings, with this device's pending changes applied. Use this before sending or
   * replying: it rejects if they cannot be read, and prompts the wallet to sign in if needed.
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

  /** Reads the console's copy and saves pending changes. It never rejects, and never prompts the wallet. */
  async refresh(): Promise<SettingsState> {
    await this.#exchangeSoon();
    return this.#state;
  }

  /** Like `refresh`, but rejects unless the console has every change, sealed to the agent's current key. */
  async save(): Promise<void> {
    const { error } = await this.#exchangeSoon();
    if (error) throw error;
  }

  /** Applies a change locally at once. Resolves after the first attempt to save it, and never rejects. */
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

  /** Replaces settings that the agent's keys cannot decrypt. Readable settings are left as they are. */
  async resetIfUnreadable(): Promise<void> {
    const { error } = await this.#turn(() => this.#exchange({ discardUnreadable: true }));
    if (error) throw error;
  }

  /** Callers that arrive during a sync share the next one, so each gets a read that began after its call. */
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
        // Captured before the fetch, so that another tab's copy is never newer than the console's response.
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

  /** Loads the copy and the changes that an earlier visit, or another tab or process, left in the store. */
  async #loadLocal(): Promise<void> {
    await this.#queue.load();
    const stored = await this.options.store.get<Settings>(COLLECTION, "");
    const copy = stored && { ...defaultSettings(), ...stored };
    // The stored copy is older than the one in memory if a disk write has failed.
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
    // Keep the same object while its content is equal, so that React does not re-render at each poll.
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
