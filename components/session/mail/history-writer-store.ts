import type { StoreApi } from "zustand";
import type { Agent } from "@/lib/client/agent";
import type { Conversation } from "@/lib/client/conversations/conversations";
import type { HistoryWriterStore } from "@/lib/client/outbox/history-writer";
import type { OutgoingMessage } from "@/lib/client/outbox/outgoing-message";
import type { SealedStore } from "@/lib/client/store/sealed-store";
import { raceTimeout } from "@/lib/network/timeout";
import { historyRootKey } from "@/lib/protocol/key-file";
import type { Root } from "@/lib/protocol/root";
import type { SyncSummary } from "./sync.worker";

const COLLECTION = "history";
const SYNC_TIMEOUT_MS = 4000;

/** Gives `HistoryWriter` the synced messages of a conversation and the last link stored here. */
export function createHistoryWriterStore(
  state: Pick<StoreApi<SyncSummary & { conversations: Conversation[] }>, "getState" | "subscribe">,
  store: SealedStore,
  { identity }: Agent,
  { to, links }: OutgoingMessage,
): HistoryWriterStore {
  const chainKey = historyRootKey(to, links.thread);
  const isThisConversation = ({ agent, peer }: Conversation) => agent === identity.name && peer === to;
  const messages = () =>
    state.getState().conversations.flatMap((each) => (isThisConversation(each) ? each.messages : []));
  return {
    async messages(awaited) {
      const isSynced = () =>
        awaited
          ? messages().some(({ pointer }) => pointer.root === awaited)
          : state.getState().sync.status !== "loading";
      let unsubscribe = () => {};
      const synced = new Promise<void>((resolve) => {
        unsubscribe = state.subscribe(() => isSynced() && resolve());
        if (isSynced()) resolve();
      });
      await raceTimeout(SYNC_TIMEOUT_MS, synced);
      unsubscribe();
      return messages();
    },
    // If the store fails, the chain continues from the last link that a sent envelope names.
    loadHead: () => Promise.resolve(store.get<Root>(COLLECTION, chainKey)).catch(() => undefined),
    saveHead: async (link) => void (await store.put(COLLECTION, chainKey, link)),
  };
}
