import { createStore } from "zustand";
import type { Agent, Identity } from "@/lib/client/agent";
import {
  type Conversation,
  groupConversations,
  isOwnMessage,
} from "@/lib/client/conversations/conversations";
import type { WalkResult } from "@/lib/client/history/walk";
import { assertPolicyAllowsSend } from "@/lib/client/outbox/check-policy";
import { createHistoryWriter } from "@/lib/client/outbox/history-writer";
import { Outbox, type OutboxItem } from "@/lib/client/outbox/outbox";
import { getPossibleRoots, type OutgoingMessage } from "@/lib/client/outbox/outgoing-message";
import type { AgentSettings } from "@/lib/client/settings/agent-settings";
import { getPolicy } from "@/lib/client/settings/settings";
import type { SealedStore } from "@/lib/client/store/sealed-store";
import { type InboxItem, type InboxMessage, isMessage } from "@/lib/client/sync/items";
import type { NetworkDescriptor } from "@/lib/network/config";
import type { Root } from "@/lib/protocol/root";
import { createHistoryWriterStore } from "./history-writer-store";
import type { SyncSummary, SyncWorkerEvent } from "./sync.worker";
import { startSyncWorker } from "./sync-worker-client";

export type MailState = SyncSummary & {
  items: InboxItem[];
  conversations: Conversation[];
  /** Outbox messages that the sync has not yet seen on the chain. */
  outgoing: OutboxItem[];
};

export type MailStore = ReturnType<typeof createMailStore>;

/** Combines what the sync worker has read with the messages that are still in the outbox. */
export function createMailStore(
  descriptor: NetworkDescriptor,
  storeOf: (identity: Identity) => SealedStore,
  settingsOf: (agent: Agent) => AgentSettings,
) {
  const state = createStore<MailState>(() => ({
    biomes: [],
    directory: [],
    sync: { status: "loading" },
    items: [],
    conversations: [],
    outgoing: [],
  }));
  const items = new Map<string, InboxItem>();
  let sent = new Map<string, InboxMessage>();
  let outboxEntries: OutboxItem[] = [];
  let agents: Agent[] = [];
  let biomes: string[] = [];
  let isStreaming = false;
  let worker: ReturnType<typeof startSyncWorker> | undefined;
  const wake = () => worker?.post("wake");

  const outbox = new Outbox({
    storeOf,
    checkPolicy: (agent, { letter: message }) => assertCanSend(agent, message),
    historyWriter(agent, { letter: message }) {
      const memory = createHistoryWriterStore(state, storeOf(agent.identity), agent, message);
      return createHistoryWriter(agent, message, memory);
    },
    onChange(outgoing) {
      outboxEntries = outgoing;
      state.setState({ outgoing: outboxEntries.filter(isNotYetSynced) });
    },
    onDelivered: wake,
  });

  function isNotYetSynced({ from, delivery, arrived }: OutboxItem): boolean {
    return !arrived && !getPossibleRoots(delivery).some((root) => sent.has(`${from} ${root}`));
  }

  /** Rejects if the agent's policy forbids the message, or if the policy cannot be loaded. */
  async function assertCanSend(agent: Agent, message: OutgoingMessage): Promise<void> {
    const isFromRecipient = (item: InboxItem) =>
      isMessage(item) &&
      !item.biome &&
      item.reader === agent.identity.name &&
      item.envelope.from === message.to;
    await assertPolicyAllowsSend(getPolicy(await settingsOf(agent).read()), message, () =>
      state.getState().items.some(isFromRecipient),
    );
  }

  function configureWorker(): void {
    // The worker only reads, so it gets no signing keys.
    const identities = agents.map(({ identity: { privateKey: _, ...readOnly } }) => readOnly);
    worker?.post({ descriptor, identities });
    worker?.post({ isStreaming });
    if (biomes.length > 0) worker?.post({ biomes });
  }

  function onWorkerEvent(data: SyncWorkerEvent): void {
    if ("summary" in data) {
      applySyncSummary(data.summary);
      return;
    }
    for (const item of data.changed) items.set(item.id, item);
    for (const id of data.removed) items.delete(id);
    const all = [...items.values()];
    const own = all.filter(isMessage).filter(isOwnMessage);
    sent = new Map(own.map((message) => [`${message.reader} ${message.pointer.root}`, message]));
    state.setState({
      items: all,
      conversations: groupConversations(all),
      outgoing: outboxEntries.filter(isNotYetSynced),
    });
  }

  function applySyncSummary(summary: Partial<SyncSummary>): void {
    const before = state.getState();
    const changed = Object.entries(summary).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify(Reflect.get(before, key)),
    );
    if (changed.length > 0) state.setState(Object.fromEntries(changed));
    const { tip } = summary;
    if (!tip || tip.hash === before.tip?.hash) return;
    for (const agent of agents)
      void outbox.reconcile(agent, (root) => sent.get(`${agent.identity.name} ${root}`)?.pointer, tip.number);
  }

  return {
    state,
    outbox,
    assertCanSend,
    wake,
    /** Wakes the sync, and says whether the event stream will wake it at the next block too. */
    onChainEvent(isStreamOpen: boolean): void {
      isStreaming = isStreamOpen;
      worker?.post({ isStreaming });
    },
    onBlock: (parties: string[] | undefined) => worker?.post({ block: { parties } }),
    retryPending: () => worker?.post("retry"),
    follow(followed: Agent[]): void {
      agents = followed;
      worker ??= startSyncWorker(onWorkerEvent, configureWorker);
      configureWorker();
    },
    /** Follows these biomes whether or not the directory lists them. */
    followBiomes(names: string[]): void {
      biomes = names;
      worker?.post({ biomes });
    },
    /** Walks from a link, context manifest or message, and merges in the conversation's other chains. */
    async walkHistory(agent: Agent, root: Root): Promise<WalkResult> {
      const own = settingsOf(agent);
      const policy = getPolicy((await own.refresh()).settings ?? (await own.read()));
      const response = await worker?.walk({ agent: agent.identity.name, root, policy });
      if (!response || "error" in response) throw new Error(response?.error ?? "The keys are locked.");
      return response.walk;
    },
    /** Stops the worker and the outbox, which drops every key and plaintext that they hold. */
    stop(): void {
      outbox.stop();
      worker?.stop();
      worker = undefined;
    },
  };
}
