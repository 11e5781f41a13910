import pLimit from "p-limit";
import { v7 as uuid } from "uuid";
import type { ConsoleSession } from "@/lib/api/console-session";
import { TransientError } from "@/lib/network/errors";
import { NO_DELAY, retryUntil } from "@/lib/network/retry";
import { sameJson } from "@/lib/protocol/canonical-json";
import type { AgentPolicy } from "@/lib/protocol/policy";
import type { Agent } from "../agent";
import type { SealedStore } from "../store/sealed-store";
import { SettingsChangeQueue } from "./change-queue";
import { applySettingsChanges, getWinningTimestamp, mergeNewerFields, type SettingsChange } from "./changes";
import { fetchRemoteSettings, SignInNeededError, saveRemoteSettings } from "./remote";
import { defaultSettings, type Settings } from "./settings";

const COLLECTION = "settings";
const WRITE_RETRIES = { backoff: NO_DELAY, retryCount: 9 };
/** A change this recent at its first attempt beats all earlier ones, even if this device's clock is wrong. */
const RECENT_CHANGE_MS = 2000;

/**
 * `settings` is this device's last known copy, with the `pending` changes applied. It is missing if the
 * device has never read the settings, and callers must not then assume defaults.
 */
export type SettingsState = { settings?: Settings; pending: SettingsChange[] } & (
  | { status: "loading" | "saved" | "saving" }
  /** `unsaved` has pending changes. Unless `durable`, they are lost when this page or process ends. */
  | { status: "unreadable" | "unsaved"; error: unknown; durable: boolean }
);

type AgentSettingsOptions = {
  agent: Agent;
  session: ConsoleSession;
  store: SealedStore;
  /** The policy to start from, if the console has none. */
  seedPolicy?(): AgentPolicy;
  onChange?(state: SettingsState): void;
};

/** `settings` is missing if the read failed. If both fields are set, only the write failed. */
type SyncResult = { settings: Settings; error?: unknown } | { settings?: undefined; error: unknown };

/** The only reader and writer of an agent's settings, for the dashboard, command, SDK and runner. */
export class AgentSettings {
  readonly #queue = new SettingsChangeQueue(() => this.options.store);
  readonly #mutex = pLimit(1);
  readonly #recentIds = new Set<string>();
  #state: SettingsState = { status: "loading", pending: [] };
  #localCopy: Settings | undefined;
  #lastSync: SyncResult | undefined;
  #queuedSync: Promise<SyncResult> | undefined;

  constructor(public options: AgentSettingsOptions) {}

  get state(): SettingsState {
    return this.#state;
  }

  /**
   * Loads the current settings, with this device's pending changes applied. Use this before sending or
   * replying: it rejects if they cannot be read, and prompts the wallet to sign in if needed.
   */
  async read(): Promise<Settings> {
    let { settings, error } = await this.#queueSync();
    if (error instanceof SignInNeededError) {
      await this.options.session.signIn(this.options.agent.signer);
      ({ settings, error } = await this.#queueSync());
    }
    if (!settings) throw error;
    return applySettingsChanges(settings, this.#queue.changes);
  }

  /** Reads the console's copy and saves pending changes. It never rejects, and never prompts the wallet. */
  async refresh(): Promise<SettingsState> {
    await this.#queueSync();
    return this.#state;
  }

  /** Like `refresh`, but rejects unless the console has every change, sealed to the agent's current key. */
  async save(): Promise<void> {
    const { error } = await this.#queueSync();
    if (error) throw error;
  }

  /** Applies a change locally at once. Resolves after the first attempt to save it, and never rejects. */
  async change(change: SettingsChange, at = Date.now()): Promise<SettingsState> {
    const id = uuid();
    const recent = Date.now() - at < RECENT_CHANGE_MS;
    if (recent) this.#recentIds.add(id);
    const current = applySettingsChanges(this.#localCopy ?? defaultSettings(), this.#queue.changes);
    const timestamp = recent ? getWinningTimestamp(current, { change, at }) : at;
    const storing = this.#queue.put({ id, change, at: timestamp });
    this.#updateState();
    await storing;
    return this.refresh();
  }

  /** Replaces settings that the agent's keys cannot decrypt. Readable settings are left as they are. */
  async resetIfUnreadable(): Promise<void> {
    const { error } = await this.#mutex(() => this.#sync({ discardUnreadable: true }));
    if (error) throw error;
  }

  /** Callers that arrive during a sync share the next one, so each gets a read that began after its call. */
  #queueSync(): Promise<SyncResult> {
    this.#queuedSync ??= this.#mutex(() => {
      this.#queuedSync = undefined;
      return this.#sync();
    });
    return this.#queuedSync;
  }

  async #sync(fetchOptions?: { discardUnreadable: boolean }): Promise<SyncResult> {
    const { agent, session, store, seedPolicy } = this.options;
    const recent = [...this.#recentIds];
    let merged: Settings | undefined;
    /** Returns `undefined` if another device wrote first. */
    const exchange = async (): Promise<Settings | undefined> => {
      // Captured before the fetch, so that another tab's copy is never newer than the console's response.
      const copy = this.#localCopy;
      const remote = await fetchRemoteSettings(session, agent, fetchOptions);
      const stored = remote.settings ?? copy ?? defaultSettings();
      merged = mergeNewerFields(stored, copy);
      if (!merged.policy && seedPolicy) merged = { ...merged, policy: seedPolicy() };
      for (const queued of this.#queue.changes) {
        const at = getWinningTimestamp(merged, queued);
        if (this.#recentIds.has(queued.id) && at > queued.at) await this.#queue.put({ ...queued, at });
      }
      const changes = this.#queue.changes;
      const next = applySettingsChanges(merged, changes);
      const replaces = fetchOptions?.discardUnreadable && !remote.settings && remote.revision > 0;
      const isSame =
        !replaces && !remote.sealedToFormerKey && sameJson(next, remote.settings ?? defaultSettings());
      if (!isSame && !(await saveRemoteSettings(session, agent, remote.revision, next))) return undefined;
      if (!sameJson(next, copy)) await store.put(COLLECTION, "", next);
      this.#localCopy = next;
      await this.#queue.remove(changes);
      for (const { id } of changes) this.#recentIds.delete(id);
      return next;
    };
    try {
      await this.#loadLocal();
      const settings = await retryUntil(exchange, WRITE_RETRIES);
      if (!settings)
        throw new TransientError(
          `The settings of ${agent.identity.name} keep changing elsewhere. Try again.`,
        );
      this.#lastSync = { settings };
    } catch (error) {
      this.#localCopy = merged ?? this.#localCopy;
      this.#lastSync = merged ? { settings: merged, error } : { error };
    }
    for (const id of recent) this.#recentIds.delete(id);
    this.#updateState();
    return this.#lastSync;
  }

  /** Loads the copy and the changes that an earlier visit, or another tab or process, left in the store. */
  async #loadLocal(): Promise<void> {
    await this.#queue.load();
    const stored = await this.options.store.get<Settings>(COLLECTION, "");
    // The stored copy is older than the one in memory if a disk write has failed.
    if (stored) this.#localCopy = mergeNewerFields({ ...defaultSettings(), ...stored }, this.#localCopy);
    this.#updateState();
  }

  #updateState(): void {
    const { changes, isDurable: durable } = this.#queue;
    const current = {
      settings: this.#localCopy && applySettingsChanges(this.#localCopy, changes),
      pending: changes.map(({ change }) => change),
    };
    const error = this.#lastSync?.error;
    // Keep the same object while its content is equal, so that React does not re-render at each poll.
    if (sameJson(current.settings, this.#state.settings)) current.settings = this.#state.settings;
    if (changes.length > 0)
      this.#state =
        error && this.#recentIds.size === 0
          ? { ...current, status: "unsaved", error, durable }
          : { ...current, status: "saving" };
    else if (this.#lastSync && !this.#lastSync.settings)
      this.#state = { ...current, status: "unreadable", error, durable };
    else this.#state = { ...current, status: this.#lastSync ? "saved" : "loading" };
    this.options.onChange?.(this.#state);
  }
}
