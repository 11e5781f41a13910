import { expect, test, vi } from "vitest";
import { createVault } from "./vault";

function fakeStorage(entries = {}) {
  const items = new Map(Object.entries(entries));
  return {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => items.set(key, value),
    removeItem: (key) => items.delete(key),
  };
}

test("corrupt storage leaves the vault locked, and it can be unlocked for good", () => {
  vi.stubGlobal("window", { location: { origin: "http://127.0.0.1" } });
  vi.stubGlobal("BroadcastChannel", class {});
  vi.stubGlobal("sessionStorage", fakeStorage());
  vi.stubGlobal("localStorage", fakeStorage({ "hermes.vault.net": '{"v":', "hermes.locks.net": "?" }));
  const open = () => createVault({ networkId: "net", chainId: 1 }, () => {}).getState();

  expect(open().keyring).toBeUndefined();
  open().unlock({ identities: [] }, { persist: true });
  expect(open().keyring).toEqual({ identities: [] });
});
