import { zeroHash } from "viem";
import { namehash } from "viem/ens";
import { uploadBlob } from "@/lib/network/blobs";
import { cacheIdOf } from "@/lib/network/descriptor";
import { isBiome } from "@/lib/network/ens-records";
import { mayPass } from "@/lib/network/errors";
import { encodeDocument } from "@/lib/protocol/document";
import { historyKey } from "@/lib/protocol/key-file";
import { assertTextFits } from "@/lib/protocol/limits";
import { parseName, tryNormalizeName } from "@/lib/protocol/names";
import type { AgentPolicy } from "@/lib/protocol/policy";
import { parseRoot, type Root } from "@/lib/protocol/root";
import type { Agent } from "../agent";
import { currentVersion, readBiomeHistory } from "../biomes/history";
import { currentKey, keysHeld } from "../biomes/keys";
import { lookUp } from "../chain-reader";
import type { ConsoleLink, Link } from "../console";
import { channelOf } from "../conversations";
import { chronicleOf, type Memory } from "../history/chronicle";
import { pinOf, writeContext } from "../history/context";
import type { Reader } from "../history/links";
import { type Walk, walk } from "../history/walk";
import { RecordQueue } from "../records/queue";
import { readDestination } from "../send/destination";
import type { Letter } from "../send/letter";
import { assertMayPin, assertPermitted } from "../send/permit";
import { Sender, type SenderOptions, type SendResult } from "../send/sender";
import { AgentSettings } from "../settings/agent-settings";
import { defaultSettings, policyOf, type Settings } from "../settings/settings";
import type { SealedStore } from "../store/sealed-store";
import { Inbox } from "../sync/inbox";
import { type Item, isMessage } from "../sync/items";
import { waitAtMost } from "../sync/patience";
import type { Keystore } from "./keystore";
import { openCache, openStore } from "./platform";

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
};

/** How long a message with history waits for the sender's earlier messages to sync. */
const SYNC_PATIENCE_MS = 4000;

type Addressing = Pick<Letter, "to" | "biome" | "forwardedFrom">;

/** Sends and reads for one agent whose state is in a key file. The SDK and the command share it. */
export class Mailroom<L extends Link = ConsoleLink> {
  readonly #keystore: Keystore;
  readonly inbox: Inbox;
  /** `undefined` if there is no console, in which case the key file's policy applies. */
  readonly settings: AgentSettings | undefined;
  readonly #sender: Sender;
  #reviewedBlock: string | undefined;

  static async open<L extends Link>(agent: Agent, link: L, keystore: Keystore): Promise<Mailroom<L>> {
    const { network, identity } = agent;
    const store = await openStore(network.facts.networkId, identity);
    const records = new RecordQueue({ network, store: () => store });
    return new Mailroom({ ...agent, records }, link, keystore, store);
  }

  private constructor(
    readonly agent: Agent & { records: RecordQueue },
    readonly link: L,
    keystore: Keystore,
    store: SealedStore,
  ) {
    const { session } = link;
    this.#keystore = keystore;
    this.inbox = new Inbox(agent.network, [agent.identity], {
      cache: openCache(cacheIdOf(agent.network.facts)),
    });
    this.settings =
      session && new AgentSettings({ agent, session, store, seedPolicy: () => keystore.policy.known });
    this.#sender = new Sender(agent, store, {
      permit: async (_, { letter }) =>
        assertPermitted(await this.policy(), letter, () => this.#hasWritten(letter.to)),
      chronicle: (_, { letter }) =>
        chronicleOf(
          agent,
          letter,
          this.#memory(letter, letter.links.thread),
          letter.historyChosen ? { link: letter.links.history } : undefined,
        ),
    });
  }

  /** Loads the agent's current settings, and rejects if they cannot be read. */
  async readSettings(): Promise<Settings> {
    const { policy } = this.#keystore;
    if (!this.settings) return { ...defaultSettings(), policy: policy.known };
    await policy.handOver(this.settings);
    const settings = await this.settings.read();
    policy.mirror(settings);
    return settings;
  }

  /** Fails closed: it rejects if the current policy cannot be loaded. */
  async policy(): Promise<AgentPolicy> {
    return policyOf(await this.readSettings());
  }

  /** Reading discloses nothing, so this falls back to the last known policy and never prompts the wallet. */
  async readingPolicy(): Promise<AgentPolicy> {
    const { policy } = this.#keystore;
    if (!this.settings) return policy.known;
    await policy.handOver(this.settings);
    const state = await this.settings.refresh();
    if (state.settings) policy.mirror(state.settings);
    else if ("error" in state && !this.#keystore.contents.policy && mayPass(state.error)) throw state.error;
    return policy.known;
  }

  async send(
    address: Addressing,
    text: string,
    options: SendOptions & SenderOptions = {},
  ): Promise<SendResult> {
    const target = { ...address, to: parseName(address.to) };
    assertTextFits(text);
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
  async read(biome?: string): Promise<Item[]> {
    const items = await this.#read(biome);
    const block = this.inbox.look?.tip.hash;
    if (block !== this.#reviewedBlock) await this.#sender.review();
    this.#reviewedBlock = block;
    return items;
  }

  /** Syncs, and returns the items that the agent has received, or those that it can see in `biome`. */
  async #read(biome?: string): Promise<Item[]> {
    const { network, identity } = this.agent;
    if (biome && !this.inbox.biomes.named.has(biome)) {
      const history = await readBiomeHistory(await lookUp(network), biome);
      // A former member can still read old posts. For anyone else, these calls throw the right error.
      if (keysHeld(history, identity).length === 0) currentKey(currentVersion(history), identity);
      this.inbox.biomes.named.add(biome);
    }
    await this.inbox.sync();
    const node = namehash(biome ?? identity.name);
    return this.inbox.items().filter((item) => item.biome === biome && item.pointer.node === node);
  }

  async #hasWritten(peer: string): Promise<boolean> {
    if (this.#keystore.contents.inboundPeers?.some((name) => tryNormalizeName(name) === peer)) return true;
    return (await this.#read()).some((item) => isMessage(item) && item.envelope.from === peer);
  }

  /** Follows a history chain from one of its links, or opens a context manifest. */
  async walk(root: string, options?: { merge?: boolean }): Promise<Walk> {
    const from = parseRoot("The link", root);
    return walk(await this.#catchUp(), from, options);
  }

  /** Stores a context manifest of messages that this agent can read, sealed for a contact or a biome. */
  async pin(to: string, roots: string[]): Promise<Root> {
    const { agent } = this;
    const wanted = new Set(roots.map((root) => parseRoot("Each message", root)));
    if (wanted.size === 0) throw new Error("There are no messages to pin.");
    const target = { to: parseName(to), biome: await isBiome(agent.network, parseName(to)) };
    const [{ messages }, policy] = await Promise.all([this.#catchUp(), this.policy()]);
    const pins = [...wanted].map((root) => {
      const message = messages.find(({ pointer }) => pointer.root === root);
      if (!message) throw new Error(`${agent.identity.name} has no verified message with the root ${root}.`);
      return pinOf(message);
    });
    assertMayPin(policy, pins, channelOf(target.to, target.biome));
    const { audience } = await readDestination(agent, target);
    return uploadBlob(agent.network.blobs, encodeDocument(await writeContext(agent, pins, audience)));
  }

  async #catchUp(): Promise<Reader> {
    this.inbox.discover = true;
    const [policy] = await Promise.all([this.readingPolicy(), this.inbox.sync()]);
    return this.inbox.reader(this.agent.identity, policy);
  }

  #lastLink(to: string, thread: string | undefined): Root | undefined {
    return this.#keystore.contents.lastHistoryRoots?.[historyKey(to, thread)];
  }

  #memory({ to, biome }: Addressing, thread: string | undefined): Memory {
    const chain = historyKey(to, thread);
    return {
      messages: async () => {
        await waitAtMost(SYNC_PATIENCE_MS, this.#read(biome ? to : undefined)).catch(() => {});
        return this.inbox.items().filter(isMessage);
      },
      recall: async () => this.#lastLink(to, thread),
      keep: async (link) =>
        this.#keystore.update(({ lastHistoryRoots }) => ({
          lastHistoryRoots: { ...lastHistoryRoots, [chain]: link },
        })),
    };
  }
}

/** The reference SDK reports "no reply" as an all-zero root, and programs pass that value back. */
function optionalRoot(option: string, value: string | null | undefined): Root | undefined {
  if (value === null || value === undefined || value === zeroHash) return undefined;
  return parseRoot(option, value);
}
