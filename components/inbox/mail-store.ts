import { createStore, type StoreApi } from "zustand";
import type { Identity } from "@/lib/client/agent";
import { type Conversation, conversationsOf } from "@/lib/client/conversations";
import type { PrivateStore } from "@/lib/client/private-store";
import { Outbox, type Outgoing } from "@/lib/client/send/outbox";
import { type Item, isMessage } from "@/lib/client/sync/items";
import type { Descriptor } from "@/lib/network/descriptor";
import type { FromWorker, SyncState, ToWorker } from "./sync.worker";

export type MailState = {
  sync: SyncState;
  items: Item[];
  conversations: Conversation[];
  outgoing: Outgoing[];
};

export type Mail = {
  state: StoreApi<MailState>;
  outbox: Outbox;
  follow(identities: Identity[]): void;
  /** Ends the worker, and with it every key and plaintext that it holds. */
  stop(): void;
};

/** The page's copy of what the sync worker has read, beside what is still on its way out. */
export function createMail(descriptor: Descriptor, store: PrivateStore): Mail {
  const state = createStore<MailState>(() => ({
    sync: { status: "loading" },
    items: [],
    conversations: [],
    outgoing: [],
  }));
  const items = new Map<string, Item>();
  let worker: Worker | undefined;
  const tell = (message: ToWorker) => worker?.postMessage(message);

  const outbox = new Outbox({
    store,
    onChange(outgoing) {
      state.setState({ outgoing });
      dropDelivered();
    },
    onDelivered: () => tell("wake"),
  });

  function dropDelivered(): void {
    const { outgoing, items: read } = state.getState();
    const delivered = outgoing.find(({ from, delivery }) =>
      read.some(
        (item) => item.pointer.root === delivery.sealed?.root && item.reader === from && isMessage(item),
      ),
    );
    if (delivered) void outbox.discard(delivered.id);
  }

  function receive({ data }: MessageEvent<FromWorker>): void {
    if ("sync" in data) {
      if (data.sync.status !== state.getState().sync.status) state.setState(data);
      return;
    }
    for (const item of data.changed) items.set(item.id, item);
    for (const id of data.removed) items.delete(id);
    state.setState({ items: [...items.values()], conversations: conversationsOf(items.values()) });
    dropDelivered();
  }

  return {
    state,
    outbox,
    follow(identities) {
      worker ??= new Worker(new URL("./sync.worker.ts", import.meta.url), { type: "module" });
      worker.onmessage = receive;
      // It only reads, so it gets no key that signs.
      tell({ descriptor, identities: identities.map(({ privateKey: _, ...reading }) => reading) });
    },
    stop() {
      worker?.terminate();
      worker = undefined;
    },
  };
}
