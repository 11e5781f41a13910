import pLimit from "p-limit";
import { type Hash, zeroHash } from "viem";
import { namehash } from "viem/ens";
import { bytes32Field } from "@/lib/protocol/fields";
import { historyKey } from "@/lib/protocol/key-file";
import { assertTextFits } from "@/lib/protocol/limits";
import { parseName, tryNormalizeName } from "@/lib/protocol/names";
import type { AgentPolicy } from "@/lib/protocol/policy";
import type { Root } from "@/lib/protocol/root";
import type { Agent } from "../agent";
import { currentVersion, readBiomeHistory } from "../biomes/history";
import { currentKey, keysHeld } from "../biomes/keys";
import { lookUp } from "../chain-reader";
import type { ConsoleLink } from "../console";
import type { Letter } from "../send/delivery";
import { deliver } from "../send/delivery";
import { storeHistoryLink } from "../send/history-link";
import { assertPermitted } from "../send/permit";
import { Inbox } from "../sync/inbox";
import { type Item, isMessage } from "../sync/items";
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
  /** Also store a history link for this message. */
  chainHistory?: boolean;
};

export type SendResult = {
  rootHash: Root;
  tx: Hash;
  /** Missing if no link was asked for, or if the message went out and its link could not be stored. */
  historyRoot?: Root;
};

type Addressing = Pick<Letter, "to" | "biome" | "forwardedFrom">;

/** Sends and reads for one agent whose state is in a key file. The SDK and the command share it. */
export class Mailroom {
  readonly #keystore: Keystore;
  readonly #inbox: Inbox;
  // Each link names the one before it, so chained sends go one at a time.
  readonly #chained = pLimit(1);

  constructor(
    readonly agent: Agent,
    readonly link: ConsoleLink,
    keystore: Keystore,
  ) {
    this.#keystore = keystore;
    this.#inbox = new Inbox(agent.network, [agent.identity], {
      cache: openCache(agent.network.facts.networkId),
    });
  }

  policy(): Promise<AgentPolicy> {
    return this.#keystore.policy.refresh(this.link.session, this.agent);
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
    if (biome && !this.#inbox.biomes.named.has(biome)) {
      const history = await readBiomeHistory(await lookUp(network), biome);
      // A former member still reads what it could. For anyone else, these say what is wrong.
      if (keysHeld(history, identity).length === 0) currentKey(currentVersion(history), identity);
      this.#inbox.biomes.named.add(biome);
    }
    await this.#inbox.sync();
    const node = namehash(biome ?? identity.name);
    return this.#inbox.items().filter((item) => item.biome === biome && item.pointer.node === node);
  }

  async #hasWritten(peer: string): Promise<boolean> {
    if (this.#keystore.contents.inboundPeers?.some((name) => tryNormalizeName(name) === peer)) return true;
    return (await this.read()).some((item) => isMessage(item) && item.envelope.from === peer);
  }

  async #deliver(target: Addressing, text: string, options: SendOptions): Promise<SendResult> {
    const { thread, chainHistory } = options;
    const chain = historyKey(target.to, thread);
    // In a biome the reference names the last link even when it stores no new one.
    const remembered =
      chainHistory || target.biome ? this.#keystore.contents.lastHistoryRoots?.[chain] : undefined;
    const links = {
      thread,
      replyTo: optionalRoot("replyTo", options.replyTo),
      context: optionalRoot("context", options.context),
      history: options.history === undefined ? remembered : optionalRoot("history", options.history),
    };
    const receipt = await deliver(this.agent, { ...target, text, links });
    const result = { rootHash: receipt.root, tx: receipt.tx };
    if (!chainHistory) return result;
    // The message is out. An error now would invite the caller to send it a second time.
    const historyRoot = await storeHistoryLink(this.agent, receipt, text).catch(() => undefined);
    if (!historyRoot) return result;
    this.#keystore.update(({ lastHistoryRoots }) => ({
      lastHistoryRoots: { ...lastHistoryRoots, [chain]: historyRoot },
    }));
    return { ...result, historyRoot };
  }
}

/** The reference reports "no reply" as a root of zeros, and programs pass that back. */
function optionalRoot(option: string, value: string | null | undefined): Root | undefined {
  if (value === null || value === undefined || value === zeroHash) return undefined;
  const root = bytes32Field.safeParse(value.trim());
  if (!root.success) throw new Error(`${option} must be a root: 0x and 64 hex digits.`);
  return root.data;
}
