import { createStore, type StoreApi } from "zustand";
import type { Keyring } from "@/lib/client/keys/keyring";
import { ConsoleSession, type SessionState } from "@/lib/network/console-session";
import type { Descriptor } from "@/lib/network/descriptor";

type Saved = { v: 1; locks: number; keyring: Keyring; session?: SessionState };

export type Vault = {
  keyring: Keyring | undefined;
  session: ConsoleSession;
  /** With `keep`, the keys outlive the tab. Otherwise they outlive only a reload. */
  unlock(keyring: Keyring, options?: { keep: boolean }): void;
  /** It does nothing once the vault is locked, so work that ends late cannot bring keys back. */
  update(change: (keyring: Keyring) => Keyring): void;
  /** Wipes the keys and ends the session, in every tab. */
  lock(): void;
};

export function createVault({ networkId, chainId }: Descriptor, onLock: () => void): StoreApi<Vault> {
  const key = `hermes.vault.${networkId}`;
  const otherTabs = new BroadcastChannel(key);
  let storage = localStorage.getItem(key) ? localStorage : sessionStorage;
  // A browser brings a closed tab's storage back. Counting Locks tells such a tab that it missed one.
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
      // If the console is down, the token is gone from here all the same.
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
      // From the storage, which another tab may have written to.
      update: (change) => saved && save({ ...saved, keyring: change((read() ?? saved).keyring) }),
      lock() {
        localStorage.setItem(`hermes.locks.${networkId}`, `${locks() + 1}`);
        wipe();
        otherTabs.postMessage("lock");
      },
    };
  });
}
