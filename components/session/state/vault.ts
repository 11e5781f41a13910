import { createStore, type StoreApi } from "zustand";
import type { ConsoleSessionState } from "@/lib/api/account";
import { ConsoleSession } from "@/lib/api/console-session";
import type { Keyring } from "@/lib/client/identity/keyring";
import type { NetworkDescriptor } from "@/lib/network/config";

type StoredVault = { v: 1; locks: number; keyring: Keyring; session?: ConsoleSessionState };

export type KeyVault = {
  keyring: Keyring | undefined;
  consoleSession: ConsoleSession;
  /** With `persist`, the keys go in localStorage and outlive the tab. Otherwise, in sessionStorage. */
  unlock(keyring: Keyring, options?: { persist: boolean }): void;
  /** Ignored once the vault is locked, so a job that finishes late cannot restore the keys. */
  update(change: (keyring: Keyring) => Keyring): void;
  /** Wipes the keys and ends the session, in every tab. */
  lock(): void;
};

export function createVault(descriptor: NetworkDescriptor, onLock: () => void): StoreApi<KeyVault> {
  const { networkId, chainId } = descriptor;
  const key = `hermes.vault.${networkId}`;
  const otherTabs = new BroadcastChannel(key);
  let storage = localStorage.getItem(key) ? localStorage : sessionStorage;
  // Reopening a closed tab restores its sessionStorage. The lock counter reveals a Lock that it missed.
  const lockCount = () => Number(localStorage.getItem(`hermes.locks.${networkId}`)) || 0;
  function readStored(): StoredVault | undefined {
    try {
      return JSON.parse(storage.getItem(key) ?? "null") ?? undefined;
    } catch {
      // A corrupt vault counts as locked. Unlocking derives the keys again.
      return undefined;
    }
  }
  if (readStored()?.locks !== lockCount()) storage.removeItem(key);
  let saved = readStored();

  return createStore<KeyVault>((set, get) => {
    function save(next: StoredVault): void {
      saved = next;
      storage.setItem(key, JSON.stringify(next));
      set({ keyring: next.keyring });
    }

    function createConsoleSession(): ConsoleSession {
      const session: ConsoleSession = new ConsoleSession({
        url: window.location.origin,
        chainId,
        saved: saved?.session,
        onChange: (state) =>
          saved && get().consoleSession === session && save({ ...(readStored() ?? saved), session: state }),
      });
      return session;
    }

    function wipe(): void {
      // Ignore errors: the token is removed from this browser even if the console is down.
      get()
        .consoleSession.end()
        .catch(() => {});
      saved = undefined;
      for (const place of [localStorage, sessionStorage]) place.removeItem(key);
      set({ keyring: undefined, consoleSession: createConsoleSession() });
      onLock();
    }
    otherTabs.onmessage = wipe;

    return {
      keyring: saved?.keyring,
      consoleSession: createConsoleSession(),
      unlock(keyring, options) {
        storage.removeItem(key);
        if (options) storage = options.persist ? localStorage : sessionStorage;
        save({ ...saved, v: 1, locks: lockCount(), keyring });
      },
      // Start from the stored keyring, because another tab may have changed it.
      update: (change) => saved && save({ ...saved, keyring: change((readStored() ?? saved).keyring) }),
      lock() {
        localStorage.setItem(`hermes.locks.${networkId}`, `${lockCount() + 1}`);
        wipe();
        otherTabs.postMessage("lock");
      },
    };
  });
}
