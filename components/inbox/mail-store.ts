import { createStore, type StoreApi } from "zustand";
import type { Agent, Identity } from "@/lib/client/agent";
import { type Conversation, conversationsOf, isOwn } from "@/lib/client/conversations";
import { chronicleOf } from "@/lib/client/history/chronicle";
import type { Walk } from "@/lib/client/history/walk";
import { type Letter, rootsOf } from "@/lib/client/send/letter";
import { Outbox, type Outgoing } from "@/lib/client/send/outbox";
import { assertPermitted } from "@/lib/client/send/permit";
import type { AgentSettings } from "@/lib/client/settings/agent-settings";
import { policyOf } from "@/lib/client/settings/settings";
import type { SealedStore } from "@/lib/client/store/sealed-store";
import { type Item, isMessage, type Message } from "@/lib/client/sync/items";
import type { Descriptor } from "@/lib/network/descriptor";
import type { Root } from "@/lib/protocol/root";
import { chainMemory } from "./chain-memory";
import { takeWorker } from "./spare-worker";
import type { FromWorker, Reached, ToWorker, WalkAnswer } from "./sync.worker";

export type MailState = Reached & {
  items: Item[];
  conversations: Conversation[];
  /** Outbox messages that the sync has not yet seen on the chain. */
  outgoing: Outgoing[];
};

export type Mail = {
  state: StoreApi<MailState>;
  outbox: Outbox;
  /** Rejects if the agent's policy forbids the message, or if the policy cannot be loaded. */
  permit(agent: Agent, letter: Letter): Promise<void>;
  follow(agents: Agent[]): void;
  /** Follows these biomes whether or not the directory lists them. */
  followBiomes(names: string[]): void;
  wake(): void;
  retry(): void;
  /** Walks from a link, context manifest or message, and merges in the conversation's other chains. */
  walk(agent: Agent, root: Root): Promise<Walk>;
  /** Stops the worker and the outbox, which drops every key and plaintext that they hold. */
  stop(): void;
};

/** Combines what the sync worker has read with the messages that are still in the outbox. */
export function createMail(
  descriptor: Descriptor,
  storeOf: (identity: Identity) => SealedStore,
  settingsOf: (agent: Agent) => AgentSettings,
): Mail {
  const state = createStore<MailState>(() => ({
    biomes: [],
    directory: [],
    sync: { status: "loading" },
    items: [],
    conversations: [],
    outgoing: [],
  }));
  const items = new Map<string, Item>();
  let sent = new Map<string, Message>();
  let unfinal: Outgoing[] = [];
  let agents: Agent[] = [];
  let worker: Worker | undefined;
  const tell = (message: ToWorker, ports: MessagePort[] = []) => worker?.postMessage(message, ports);

  const outbox = new Outbox({
    storeOf,
    permit: (agent, { letter }) => permit(agent, letter),
    chronicle: (agent, { letter }) =>
      chronicleOf(agent, letter, chainMemory(state, storeOf(agent.identity), agent, letter)),
    onChange(outgoing) {
      unfinal = outgoing;
      state.setState({ outgoing: unfinal.filter(isUnseen) });
    },
    onDelivered: () => tell("wake"),
  });

  function isUnseen({ from, delivery, arrived }: Outgoing): boolean {
    return !arrived && !rootsOf(delivery).some((root) => sent.has(`${from} ${root}`));
  }

  async function permit(agent: Agent, letter: Letter): Promise<void> {
    const wrote = (item: Item) =>
      isMessage(item) &&
      !item.biome &&
      item.reader === agent.identity.name &&
      item.envelope.from === letter.to;
    await assertPermitted(policyOf(await settingsOf(agent).read()), letter, () =>
      state.getState().items.some(wrote),
    );
  }

  function receive({ data }: MessageEvent<FromWorker>): void {
    if ("reached" in data) {
      reach(data.reached);
      return;
    }
    for (const item of data.changed) items.set(item.id, item);
    for (const id of data.removed) items.delete(id);
    const all = [...items.values()];
    const own = all.filter(isMessage).filter(isOwn);
    sent = new Map(own.map((message) => [`${message.reader} ${message.pointer.root}`, message]));
    state.setState({ items: all, conversations: conversationsOf(all), outgoing: unfinal.filter(isUnseen) });
  }

  function reach(reached: Partial<Reached>): void {
    const before = state.getState();
    const changed = Object.entries(reached).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify(Reflect.get(before, key)),
    );
    if (changed.length > 0) state.setState(Object.fromEntries(changed));
    const { tip } = reached;
    if (!tip || tip.hash === before.tip?.hash) return;
    for (const agent of agents)
      void outbox.review(agent, (root) => sent.get(`${agent.identity.name} ${root}`)?.pointer, tip.number);
  }

  return {
    state,
    outbox,
    permit,
    followBiomes: (biomes) => tell({ biomes }),
    wake: () => tell("wake"),
    retry: () => tell("retry"),
    follow(followed) {
      agents = followed;
      worker ??= takeWorker();
      worker.onmessage = receive;
      // The worker only reads, so it gets no signing keys.
      tell({ descriptor, identities: agents.map(({ identity: { privateKey: _, ...reading } }) => reading) });
    },
    async walk(agent, root) {
      const own = settingsOf(agent);
      const policy = policyOf((await own.refresh()).settings ?? (await own.read()));
      const { port1, port2 } = new MessageChannel();
      const answer = await new Promise<WalkAnswer>((resolve) => {
        port1.onmessage = ({ data }) => resolve(data);
        tell({ agent: agent.identity.name, root, policy }, [port2]);
      });
      port1.close();
      if ("error" in answer) throw new Error(answer.error);
      return answer.walk;
    },
    stop() {
      outbox.stop();
      worker?.terminate();
      worker = undefined;
    },
  };
}
