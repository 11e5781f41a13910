import pLimit from "p-limit";
import { TransientError } from "@/lib/network/errors";
import { NO_DELAY, retryUntil } from "@/lib/network/retry";
import { sameJson } from "@/lib/protocol/canonical-json";
import { defineError } from "@/lib/protocol/errors";
import { allIdentityKeys, type Identity } from "../agent";
import type { SealedStore } from "../store/sealed-store";
import {
  type AgentList,
  type AgentListEntry,
  addKeyringToList,
  applyAgentList,
  mergeAgentLists,
  toRemovalEntry,
} from "./agent-list";
import { type AgentListWriter, fetchAgentList, saveAgentList } from "./agent-list-remote";
import type { Keyring } from "./keyring";
import { walletStorageIdentity } from "./wallet-identity";

const COLLECTION = "agent list";
const WRITE_RETRIES = { backoff: NO_DELAY, retryCount: 9 };

/** Another device ran "Replace all keys", so nothing more may be sealed to this device's seed. */
export class SeedRetiredError extends defineError("SeedRetiredError", "SEED_RETIRED") {}

export type AgentListState = {
  imported: string[];
  /** Their keys are kept, so that their messages can be read. */
  retired: Identity[];
  /** Whether the console's copy has been read since the page opened. */
  loaded: boolean;
  /** The names whose latest entries may not have reached the console. */
  unsaved: string[];
  /** Whether this device has the list in persistent storage. */
  durable: boolean;
  error?: unknown;
};

export const INITIAL_AGENT_LIST_STATE: AgentListState = {
  imported: [],
  retired: [],
  loaded: false,
  unsaved: [],
  durable: true,
};

type AgentListSyncOptions = {
  keyring(): Keyring;
  update(change: (keyring: Keyring) => Keyring): void;
  /** The wallet's own store, as opposed to an agent's. */
  store(): SealedStore;
  writer(): AgentListWriter;
  onChange?(state: AgentListState): void;
};

/** `saved` is the console's copy, as this device last saw it. */
type LocalCopy = { list: AgentList; saved: AgentList };

/** Syncs the agent list between the keyring, local storage and the console. Copies are sealed to the seed. */
export class AgentListSync {
  readonly #options: AgentListSyncOptions;
  readonly #mutex = pLimit(1);
  #copy: LocalCopy = { list: {}, saved: {} };
  #state = INITIAL_AGENT_LIST_STATE;

  constructor(options: AgentListSyncOptions) {
    this.#options = options;
  }

  /** Applies locally at once. Resolves after the first attempt to save to the console, and never rejects. */
  change(name: string, entry: Omit<AgentListEntry, "at">): Promise<AgentListState> {
    return this.#sync(() => ({ [name]: { ...entry, at: this.#nextTime(name) } }));
  }

  /** Moves an agent to the retired ones. It rejects unless the console has saved that. */
  async retire(identity: Identity): Promise<void> {
    const { name, keys } = identity;
    const { error } = await this.#sync(() => ({
      [keys.publicKey]: { at: Date.now(), retired: identity },
      [name]: { ...toRemovalEntry(identity), at: this.#nextTime(name) },
    }));
    if (error) throw error;
  }

  /** Undoes the removal of a name that the user has opened again. */
  async restore(name: string): Promise<void> {
    if (this.#copy.list[name]?.removed) await this.change(name, {});
  }

  /** Never rejects, and never prompts the wallet. */
  refresh(): Promise<AgentListState> {
    return this.#sync(() => ({}));
  }

  #nextTime(name: string): number {
    return Math.max(Date.now(), (this.#copy.list[name]?.at ?? 0) + 1);
  }

  #sync(change: () => AgentList): Promise<AgentListState> {
    return this.#mutex(async () => {
      const keyring = this.#options.keyring();
      let error: unknown;
      try {
        // If local storage cannot be read, carry on with the console's copy.
        const stored = await this.#readStore(keyring).catch(() => []);
        this.#copy = {
          list: mergeAgentLists(this.#copy.list, ...stored.map(({ list }) => list)),
          saved: stored[0]?.saved ?? this.#copy.saved,
        };
        await this.#mergeLocally(keyring, change());
        if (!(await retryUntil(() => this.#syncWithConsole(keyring), WRITE_RETRIES)))
          throw new TransientError("The list of imported agents keeps changing elsewhere. Try again.");
      } catch (cause) {
        error = cause;
      }
      const { list, saved } = this.#copy;
      const names = Object.keys(list);
      const imported = names.filter((name) => list[name]?.identity);
      const unsaved = names.filter((name) => !sameJson(list[name], saved[name]));
      const retired = Object.values(list)
        .sort((a, b) => b.at - a.at)
        .flatMap((entry) => entry.retired ?? []);
      this.#state = { ...this.#state, retired, imported, unsaved, error };
      this.#options.onChange?.(this.#state);
      return this.#state;
    });
  }

  /** Each seed has its own row, so that a tab with an older seed cannot overwrite a newer seed's list. */
  async #readStore(keyring: Keyring): Promise<LocalCopy[]> {
    const ids = allIdentityKeys(walletStorageIdentity(keyring)).map(({ publicKey }) => publicKey);
    const rows = await Promise.all(
      ids.map(async (id) => this.#options.store().get<LocalCopy>(COLLECTION, id)),
    );
    return rows.map((row) => row ?? { list: {}, saved: {} });
  }

  /** Merges `more` in, and brings the keyring and this device's copy up to date. */
  async #mergeLocally(sealingKeyring: Keyring, more: AgentList, saved = this.#copy.saved): Promise<void> {
    const { keyring, update, store } = this.#options;
    const list = addKeyringToList(mergeAgentLists(this.#copy.list, more), keyring());
    this.#copy = { list, saved };
    if (!sameJson(applyAgentList(keyring(), list), keyring()))
      update((current) => applyAgentList(current, list));
    if (Object.keys(list).length === 0) return;
    const { publicKey } = walletStorageIdentity(sealingKeyring).keys;
    const durable = await store().put(COLLECTION, publicKey, this.#copy);
    this.#state = { ...this.#state, durable };
  }

  /** Returns `false` if another device wrote first. */
  async #syncWithConsole(keyring: Keyring): Promise<boolean> {
    const { seed, formerSeeds } = keyring;

    const { url } = this.#options.writer();
    const [remote, earlier] = await Promise.all([
      fetchAgentList(url, seed),
      Promise.all(formerSeeds.map(async (each) => ({ seed: each, ...(await fetchAgentList(url, each)) }))),
    ]);
    if (remote.retired) throw new SeedRetiredError("All keys were replaced on another device.");
    const lists = [...earlier, remote].map(({ list = {} }) => list);
    await this.#mergeLocally(keyring, mergeAgentLists(...lists), remote.list ?? {});
    this.#state = { ...this.#state, loaded: true };
    const [{ list }, writer] = [this.#copy, this.#options.writer()];
    if (Object.keys(list).length === 0) return true;
    if (!sameJson(list, remote.list)) {
      if (!(await saveAgentList(writer, seed, remote.revision, list))) return false;
      await this.#mergeLocally(keyring, {}, list);
    }
    // An old seed may have leaked, so its list is emptied. That also sends new devices to the next seed.
    const unretired = earlier.filter(({ retired }) => !retired);
    const done = await Promise.all(
      unretired.map((each) => saveAgentList(writer, each.seed, each.revision, undefined)),
    );
    if (!done.every(Boolean)) return false;
    for (const { publicKey } of walletStorageIdentity(keyring).formerKeys)
      await this.#options.store().delete(COLLECTION, publicKey);
    return true;
  }
}
