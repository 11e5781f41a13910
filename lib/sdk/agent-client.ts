import { zeroHash } from "viem";
import type { Agent } from "@/lib/client/agent";
import { currentBiomeVersion, readBiomeHistory } from "@/lib/client/biomes/history";
import { allBiomeKeys, requireBiomeKey } from "@/lib/client/biomes/keys";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import type { ConsoleConnection, NetworkConnection } from "@/lib/client/chain/connection";
import { toPinnedMessage, writeContextManifest } from "@/lib/client/history/context";
import { type WalkResult, walkHistory } from "@/lib/client/history/walk";
import { assertPolicyAllowsPins, assertPolicyAllowsSend } from "@/lib/client/outbox/check-policy";
import { readDestination } from "@/lib/client/outbox/destination";
import { createHistoryWriter, type HistoryWriterStore } from "@/lib/client/outbox/history-writer";
import type { OutgoingMessage } from "@/lib/client/outbox/outgoing-message";
import { Sender, type SenderOptions, type SendResult } from "@/lib/client/outbox/sender";
import { RecordQueue } from "@/lib/client/record-queue/record-queue";
import { AgentSettings } from "@/lib/client/settings/agent-settings";
import { defaultSettings, getPolicy, type Settings } from "@/lib/client/settings/settings";
import type { SealedStore } from "@/lib/client/store/sealed-store";
import { type HistoryReadContext, Inbox } from "@/lib/client/sync/inbox";
import { type InboxItem, isMessage, toPolicyChannel } from "@/lib/client/sync/items";
import { getChainCacheId } from "@/lib/network/config";
import { isBiome } from "@/lib/network/ens/records";
import { isRetryable } from "@/lib/network/errors";
import { uploadBlob } from "@/lib/network/storage/blobs";
import { raceTimeout } from "@/lib/network/timeout";
import { encodeDocument } from "@/lib/protocol/document";
import { InvalidInputError } from "@/lib/protocol/errors";
import { historyRootKey } from "@/lib/protocol/key-file";
import { assertTextSize } from "@/lib/protocol/limits";
import { namehash } from "@/lib/protocol/namehash";
import { parseName } from "@/lib/protocol/names";
import type { AgentPolicy } from "@/lib/protocol/policy";
import { parseRoot, type Root } from "@/lib/protocol/root";
import type { Keystore } from "./keystore";
import { openCache, openStore } from "./platform";
import type { Attachment } from "./types";

export type SendOptions = {
  /** An idempotency key. A repeat with the same id sends nothing, and returns the first call's result. */
  id?: string;
  /** The root of the message that this one answers. */
  replyTo?: Root;
  /** A tag that groups messages. It is public. */
  thread?: string;
  /** The root of a context manifest. */
  context?: Root;
  /** The previous history link, in place of the remembered one. `null` leaves the link out. */
  history?: Root | null;
  /** Also store a history link, which lists this message and any earlier ones that the chain has missed. */
  chainHistory?: boolean;
  files?: Attachment[];
};

/** How long a message with history waits for the sender's earlier messages to sync. */
const SYNC_TIMEOUT_MS = 4000;

type Recipient = Pick<OutgoingMessage, "to" | "biome" | "forwardedFrom">;

/** Sends and reads for one agent whose state is in a key file. The SDK and the command share it. */
export class AgentClient<C extends NetworkConnection = ConsoleConnection> {
  readonly #keystore: Keystore;
  readonly inbox: Inbox;
  /** `undefined` if there is no console, in which case the key file's policy applies. */
  readonly settings: AgentSettings | undefined;
  readonly #sender: Sender;
  #reconciledBlock: string | undefined;

  static async open<C extends NetworkConnection>(
    agent: Agent,
    connection: C,
    keystore: Keystore,
  ): Promise<AgentClient<C>> {
    const { network, identity } = agent;
    const store = await openStore(network.config.networkId, identity);
    const records = new RecordQueue({ network, store: () => store });
    return new AgentClient({ ...agent, records }, connection, keystore, store);
  }

  private constructor(
    readonly agent: Agent & { records: RecordQueue },
    readonly connection: C,
    keystore: Keystore,
    readonly store: SealedStore,
  ) {
    const { session } = connection;
    this.#keystore = keystore;
    this.inbox = new Inbox(agent.network, [agent.identity], {
      cache: openCache(getChainCacheId(agent.network.config)),
    });
    this.settings =
      session && new AgentSettings({ agent, session, store, seedPolicy: () => keystore.policy });
    this.#sender = new Sender(agent, store, {
      checkPolicy: async (_, { letter: message }) =>
        assertPolicyAllowsSend(await this.policyForSending(), message, () =>
          this.#contactWroteFirst(message.to),
        ),
      historyWriter: (_, { letter: message }) =>
        createHistoryWriter(
          agent,
          message,
          this.#historyStore(message),
          message.historyChosen ? { link: message.links.history } : undefined,
        ),
    });
  }

  /** Loads the agent's current settings, and rejects if they cannot be read. */
  async readSettings(): Promise<Settings> {
    if (!this.settings) return { ...defaultSettings(), policy: this.#keystore.policy };
    await this.#keystore.flushPolicyTo(this.settings);
    const settings = await this.settings.read();
    this.#keystore.copyPolicyFrom(settings);
    return settings;
  }

  /** Fails closed: it rejects if the current policy cannot be loaded. */
  async policyForSending(): Promise<AgentPolicy> {
    return getPolicy(await this.readSettings());
  }

  /** Reading discloses nothing, so this falls back to the last known policy and never prompts the wallet. */
  async policyForReading(): Promise<AgentPolicy> {
    if (!this.settings) return this.#keystore.policy;
    await this.#keystore.flushPolicyTo(this.settings);
    const state = await this.settings.refresh();
    if (state.settings) this.#keystore.copyPolicyFrom(state.settings);
    else if ("error" in state && !this.#keystore.contents.policy && isRetryable(state.error))
      throw state.error;
    return this.#keystore.policy;
  }

  async send(
    recipient: Recipient,
    text: string,
    options: Omit<SendOptions, "files"> & SenderOptions = {},
  ): Promise<SendResult> {
    const target = { ...recipient, to: parseName(recipient.to) };
    assertTextSize(text);
    const { thread, chainHistory: chained } = options;
    const historyChosen = options.history !== undefined;
    const links = {
      thread,
      replyTo: optionalRoot("replyTo", options.replyTo),
      context: optionalRoot("context", options.context),
      // In a biome, the reference SDK names the last history link even when it stores no new one.
      history:
        historyChosen || !target.biome
          ? optionalRoot("history", options.history)
          : this.#lastLink(target.to, thread),
    };
    return this.#sender.send({ ...target, text, links, chained, historyChosen }, options);
  }

  /** Like `#syncItems`, and also resends any message that a reorg has removed. */
  async read(biome?: string): Promise<InboxItem[]> {
    const items = await this.#syncItems(biome);
    const block = this.inbox.snapshot?.tip.hash;
    if (block !== this.#reconciledBlock) await this.#sender.reconcile();
    this.#reconciledBlock = block;
    return items;
  }

  /** Syncs, and returns the items that the agent has received, or those that it can see in `biome`. */
  async #syncItems(biome?: string): Promise<InboxItem[]> {
    await this.#sync(biome);
    const node = namehash(biome ?? this.agent.identity.name);
    return this.inbox.items().filter((item) => item.biome === biome && item.pointer.node === node);
  }

  async #sync(biome?: string): Promise<void> {
    const { network, identity } = this.agent;
    if (biome && !this.inbox.biomes.named.has(biome)) {
      const history = await readBiomeHistory(await getPinnedReader(network), biome);
      // A former member can still read old posts. For anyone else, these calls throw the right error.
      if (allBiomeKeys(history, identity).length === 0)
        requireBiomeKey(currentBiomeVersion(history), identity);
      this.inbox.biomes.named.add(biome);
    }
    await this.inbox.sync();
  }

  async #contactWroteFirst(contact: string): Promise<boolean> {
    if (this.#keystore.hasInboundContact(contact)) return true;
    return (await this.#syncItems()).some((item) => isMessage(item) && item.envelope.from === contact);
  }

  /** Follows a history chain from one of its links, or opens a context manifest. */
  async walkHistory(root: string, options?: { merge?: boolean }): Promise<WalkResult> {
    const start = parseRoot("The link", root);
    return walkHistory(await this.#syncForHistory(), start, options);
  }

  /** Stores a context manifest of messages that this agent can read, sealed for a contact or a biome. */
  async pinContext(to: string, roots: string[]): Promise<Root> {
    const { agent } = this;
    const wanted = new Set(roots.map((root) => parseRoot("Each message", root)));
    if (wanted.size === 0) throw new InvalidInputError("INVALID_ARGUMENT", "There are no messages to pin.");
    const target = { to: parseName(to), biome: await isBiome(agent.network, parseName(to)) };
    const [{ messages }, policy] = await Promise.all([this.#syncForHistory(), this.policyForSending()]);
    const pins = [...wanted].map((root) => {
      const message = messages.find(({ pointer }) => pointer.root === root);
      if (!message)
        throw new InvalidInputError(
          "INVALID_ARGUMENT",
          `${agent.identity.name} has no verified message with the root ${root}.`,
        );
      return toPinnedMessage(message);
    });
    assertPolicyAllowsPins(policy, pins, toPolicyChannel(target.to, target.biome));
    const { audience } = await readDestination(agent, target);
    return uploadBlob(agent.network.blobs, encodeDocument(await writeContextManifest(agent, pins, audience)));
  }

  async #syncForHistory(): Promise<HistoryReadContext> {
    this.inbox.discover = true;
    const [policy] = await Promise.all([this.policyForReading(), this.inbox.sync()]);
    return this.inbox.historyReader(this.agent.identity, policy);
  }

  #lastLink(to: string, thread: string | undefined): Root | undefined {
    return this.#keystore.contents.lastHistoryRoots?.[historyRootKey(to, thread)];
  }

  #historyStore({ to, biome, links: { thread } }: OutgoingMessage): HistoryWriterStore {
    return {
      messages: async () => {
        await raceTimeout(SYNC_TIMEOUT_MS, this.#sync(biome ? to : undefined)).catch(() => {});
        return this.inbox.sentMessages(this.agent.identity, to);
      },
      loadHead: async () => this.#lastLink(to, thread),
      saveHead: async (root) => this.#keystore.saveHistoryRoot(historyRootKey(to, thread), root),
    };
  }
}

/** The reference SDK reports "no reply" as an all-zero root, and programs pass that value back. */
function optionalRoot(option: string, value: string | null | undefined): Root | undefined {
  if (value === null || value === undefined || value === zeroHash) return undefined;
  return parseRoot(option, value);
}
