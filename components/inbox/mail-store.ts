import { createStore, type StoreApi } from "zustand";
import type { Agent, Identity } from "@/lib/client/agent";
import { type Conversation, conversationsOf } from "@/lib/client/conversations";
import type { PrivateStore } from "@/lib/client/private-store";
import type { Letter } from "@/lib/client/send/delivery";
import { Outbox, type Outgoing } from "@/lib/client/send/outbox";
import { assertPermitted } from "@/lib/client/send/permit";
import { type Item, isMessage } from "@/lib/client/sync/items";
import type { Descriptor } from "@/lib/network/descriptor";
import type { AgentPolicy } from "@/lib/protocol/policy";
import type { FromWorker, Reached, SyncState, ToWorker } from "./sync.worker";

export type MailState = Reached & {
  sync: SyncState;
  items: Item[];
  conversations: Conversation[];
  outgoing: Outgoing[];
};

export type Mail = {
  state: StoreApi<MailState>;
  outbox: Outbox;
  /** Rejects if the policy forbids the letter. */
  permit(agent: Agent, letter: Letter): Promise<void>;
  follow(identities: Identity[]): void;
  wake(): void;
  /** Ends the worker, and with it every key and plaintext that it holds. */
  stop(): void;
};

/** The page's copy of what the sync worker has read, beside what is still on its way out. */
export function createMail(
  descriptor: Descriptor,
  store: PrivateStore,
  policyFor: (agent: Agent) => Promise<AgentPolicy>,
): Mail {
  const state = createStore<MailState>(() => ({
    head: 0,
    biomes: [],
    directory: [],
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
    permit,
    // A page that is served over plain HTTP to another machine has no locks.
    exclusively: async (id, work) => (navigator.locks ? navigator.locks.request(id, work) : work()),
    onChange(outgoing) {
      state.setState({ outgoing });
      dropDelivered();
    },
    onDelivered: () => tell("wake"),
  });

  async function permit(agent: Agent, letter: Letter): Promise<void> {
    const wrote = (item: Item) =>
      isMessage(item) &&
      !item.biome &&
      item.reader === agent.identity.name &&
      item.envelope.from === letter.to;
    await assertPermitted(await policyFor(agent), letter, () => state.getState().items.some(wrote));
  }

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
      const before = state.getState();
      const changed = Object.entries(data).filter(
        ([key, value]) => JSON.stringify(value) !== JSON.stringify(Reflect.get(before, key)),
      );
      if (changed.length > 0) state.setState(Object.fromEntries(changed));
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
    permit,
    wake: () => tell("wake"),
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
