import type { StoreApi } from "zustand";
import type { Agent } from "@/lib/client/agent";
import type { Memory } from "@/lib/client/history/chronicle";
import type { Letter } from "@/lib/client/send/letter";
import type { SealedStore } from "@/lib/client/store/sealed-store";
import { waitAtMost } from "@/lib/client/sync/patience";
import { historyKey } from "@/lib/protocol/key-file";
import type { Root } from "@/lib/protocol/root";
import type { MailState } from "./mail-store";

const COLLECTION = "history";
const PATIENCE_MS = 4000;

/** Gives `HistoryWriter` the synced messages of a conversation and the last link stored here. */
export function chainMemory(
  state: StoreApi<MailState>,
  store: SealedStore,
  { identity }: Agent,
  { to, links }: Letter,
): Memory {
  const chain = historyKey(to, links.thread);
  const messages = () =>
    state
      .getState()
      .conversations.flatMap((each) =>
        each.agent === identity.name && each.peer === to ? each.messages : [],
      );
  return {
    async messages(awaited) {
      const isCurrent = () =>
        awaited
          ? messages().some(({ pointer }) => pointer.root === awaited)
          : state.getState().sync.status !== "loading";
      let unsubscribe = () => {};
      const current = new Promise<void>((resolve) => {
        unsubscribe = state.subscribe(() => isCurrent() && resolve());
        if (isCurrent()) resolve();
      });
      await waitAtMost(PATIENCE_MS, current);
      unsubscribe();
      return messages();
    },
    // If the store fails, the chain continues from the last link that a sent envelope names.
    recall: () => Promise.resolve(store.get<Root>(COLLECTION, chain)).catch(() => undefined),
    keep: async (link) => void (await store.put(COLLECTION, chain, link)),
  };
}
