import pLimit from "p-limit";
import { type Hash, zeroHash } from "viem";
import { namehash } from "viem/ens";
import { uploadBlob } from "@/lib/network/blobs";
import { cacheIdOf } from "@/lib/network/descriptor";
import { isBiome } from "@/lib/network/ens-records";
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
import { deliver } from "../send/delivery";
import { readDestination } from "../send/destination";
import type { Letter } from "../send/letter";
import { assertMayPin, assertPermitted } from "../send/permit";
import { Inbox } from "../sync/inbox";
import { type Item, isMessage } from "../sync/items";
import { waitAtMost } from "../sync/patience";
import type { Keystore } from "./keystore";
import { openCache } from "./platform";

export type SendOptions = {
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

export type SendResult = {
  rootHash: Root;
  tx: Hash;
  /** Missing if no link was asked for, or if the message went out and its link could not be stored. */
  historyRoot?: Root;
};

/** A chained message waits no longer than this for the sender's own past to be read. */
const SYNC_PATIENCE_MS = 4000;

type Addressing = Pick<Letter, "to" | "biome" | "forwardedFrom">;

/** Sends and reads for one agent whose state is in a key file. The SDK and the command share it. */
export class Mailroom<L extends Link = ConsoleLink> {
  readonly #keystore: Keystore;
  readonly inbox: Inbox;
  // Each link names the one before it, so chained sends go one at a time.
  readonly #chained = pLimit(1);

  constructor(
    readonly agent: Agent,
    readonly link: L,
    keystore: Keystore,
  ) {
    this.#keystore = keystore;
    this.inbox = new Inbox(agent.network, [agent.identity], {
      cache: openCache(cacheIdOf(agent.network.facts)),
    });
  }

  async policy(): Promise<AgentPolicy> {
    const [{ session }, { policy }] = [this.link, this.#keystore];
    return session ? policy.refresh(session, this.agent) : policy.known;
  }

  async send(address: Addressing, text: string, options: SendOptions = {}): Promise<SendResult> {
    const target = { ...address, to: parseName(address.to) };
    assertTextFits(text);
    await assertPermitted(await this.policy(), target, () => this.#hasWritten(target.to));
    const send = () => this.#deliver(target, text, options);
    return options.chainHistory ? this.#chained(send) : send();
  }

  /** What has come to the agent's own inbox, or all that it can see of a biome, after a fresh sync. */
  async read(biome?: string): Promise<Item[]> {
    const { network, identity } = this.agent;
    if (biome && !this.inbox.biomes.named.has(biome)) {
      const history = await readBiomeHistory(await lookUp(network), biome);
      // A former member still reads what it could. For anyone else, these say what is wrong.
      if (keysHeld(history, identity).length === 0) currentKey(currentVersion(history), identity);
      this.inbox.biomes.named.add(biome);
    }
    await this.inbox.sync();
    const node = namehash(biome ?? identity.name);
    return this.inbox.items().filter((item) => item.biome === biome && item.pointer.node === node);
  }

  async #hasWritten(peer: string): Promise<boolean> {
    if (this.#keystore.contents.inboundPeers?.some((name) => tryNormalizeName(name) === peer)) return true;
    return (await this.read()).some((item) => isMessage(item) && item.envelope.from === peer);
  }

  /** Follows a history chain from one of its links, or opens a context manifest. */
  async walk(root: string, options?: { merge?: boolean }): Promise<Walk> {
    const from = parseRoot("The link", root);
    return walk((await this.#catchUp()).reader, from, options);
  }

  /** Stores a context manifest of messages that this agent can read, sealed for a peer or a biome. */
  async pin(to: string, roots: string[]): Promise<Root> {
    const { agent } = this;
    const wanted = new Set(roots.map((root) => parseRoot("Each message", root)));
    if (wanted.size === 0) throw new Error("There are no messages to pin.");
    const target = { to: parseName(to), biome: await isBiome(agent.network, parseName(to)) };
    const {
      reader: { messages },
      policy,
    } = await this.#catchUp();
    const pins = [...wanted].map((root) => {
      const message = messages.find(({ pointer }) => pointer.root === root);
      if (!message) throw new Error(`${agent.identity.name} has no verified message with the root ${root}.`);
      return pinOf(message);
    });
    assertMayPin(policy, pins, channelOf(target.to, target.biome));
    const { audience } = await readDestination(agent, target);
    return uploadBlob(agent.network.blobs, encodeDocument(await writeContext(agent, pins, audience)));
  }

  async #catchUp(): Promise<{ reader: Reader; policy: AgentPolicy }> {
    this.inbox.discover = true;
    const [policy] = await Promise.all([this.policy(), this.inbox.sync()]);
    return { reader: await this.inbox.reader(this.agent.identity, policy), policy };
  }

  async #deliver(target: Addressing, text: string, options: SendOptions): Promise<SendResult> {
    const { thread, chainHistory } = options;
    const memory = this.#memory(target, thread);
    const chosen =
      options.history === undefined ? undefined : { link: optionalRoot("history", options.history) };
    const links = {
      thread,
      replyTo: optionalRoot("replyTo", options.replyTo),
      context: optionalRoot("context", options.context),
      // In a biome the reference names the last link even when it stores no new one.
      history: chosen || !target.biome ? chosen?.link : await memory.recall(),
    };
    const letter = { ...target, text, links };
    const chronicle = chainHistory ? chronicleOf(this.agent, letter, memory, chosen) : undefined;
    const { root: rootHash, tx, link } = await deliver(this.agent, letter, chronicle);
    return link ? { rootHash, tx, historyRoot: link } : { rootHash, tx };
  }

  #memory({ to, biome }: Addressing, thread: string | undefined): Memory {
    const chain = historyKey(to, thread);
    return {
      messages: async () => {
        await waitAtMost(SYNC_PATIENCE_MS, this.read(biome ? to : undefined)).catch(() => {});
        return this.inbox.items().filter(isMessage);
      },
      recall: async () => this.#keystore.contents.lastHistoryRoots?.[chain],
      keep: async (link) =>
        this.#keystore.update(({ lastHistoryRoots }) => ({
          lastHistoryRoots: { ...lastHistoryRoots, [chain]: link },
        })),
    };
  }
}

/** The reference reports "no reply" as a root of zeros, and programs pass that back. */
function optionalRoot(option: string, value: string | null | undefined): Root | undefined {
  if (value === null || value === undefined || value === zeroHash) return undefined;
  return parseRoot(option, value);
}
