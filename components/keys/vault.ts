import { createStore, type StoreApi } from "zustand";
import type { Keyring } from "@/lib/client/keys/keyring";
import { ConsoleSession, type SessionState } from "@/lib/network/console-session";
import type { Descriptor } from "@/lib/network/descriptor";

type Saved = { v: 1; locks: number; keyring: Keyring; session?: SessionState };

export type Vault = {
  keyring: Keyring | undefined;
  session: ConsoleSession;
  /** With `persist`, the keys go in localStorage and outlive the tab. Otherwise, in sessionStorage. */
  unlock(keyring: Keyring, options?: { keep: boolean }): void;
  /** Ignored once the vault is locked, so a job that finishes late cannot restore the keys. */
  update(change: (keyring: Keyring) => Keyring): void;
  /** Wipes the keys and ends the session, in every tab. */
  lock(): void;
};

export function createVault({ networkId, chainId }: Descriptor, onLock: () => void): StoreApi<Vault> {
  const key = `hermes.vault.${networkId}`;
  const otherTabs = new BroadcastChannel(key);
  let storage = localStorage.getItem(key) ? localStorage : sessionStorage;
  // Reopening a closed tab restores its sessionStorage. The lock counter reveals a Lock that it missed.
  const locks = () => Number(localStorage.getItem(`hermes.locks.${networkId}`));
  const read = (): Saved | undefined => JSON.parse(storage.getItem(key) ?? "null") ?? undefined;
  if (read()?.locks !== locks()) storage.removeItem(key);
  let saved = read();

  return createStore<Vault>((set, get) => {
    function save(next: Saved): void {
      saved = next;
      storage.setItem(key, JSON.stringify(next));
      set({ keyring: next.keyring });
    }

    function openSession(): ConsoleSession {
      const session: ConsoleSession = new ConsoleSession({
        url: window.location.origin,
        chainId,
        saved: saved?.session,
        onChange: (state) =>
          saved && get().session === session && save({ ...(read() ?? saved), session: state }),
      });
      return session;
    }

    function wipe(): void {
      // Ignore errors: the token is removed from this browser even if the console is down.
      get()
        .session.end()
        .catch(() => {});
      saved = undefined;
      for (const place of [localStorage, sessionStorage]) place.removeItem(key);
      set({ keyring: undefined, session: openSession() });
      onLock();
    }
    otherTabs.onmessage = wipe;

    return {
      keyring: saved?.keyring,
      session: openSession(),
      unlock(keyring, options) {
        storage.removeItem(key);
        if (options) storage = options.keep ? localStorage : sessionStorage;
        save({ ...saved, v: 1, locks: locks(), keyring });
      },
      // Start from the stored keyring, because another tab may have changed it.
      update: (change) => saved && save({ ...saved, keyring: change((read() ?? saved).keyring) }),
      lock() {
        localStorage.setItem(`hermes.locks.${networkId}`, `${locks() + 1}`);
        wipe();
        otherTabs.postMessage("lock");
      },
    };
  });
}
