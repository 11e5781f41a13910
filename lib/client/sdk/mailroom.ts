import pLimit from "p-limit";
import { type Hash, zeroHash } from "viem";
import { bytes32Field } from "@/lib/protocol/fields";
import { historyKey } from "@/lib/protocol/key-file";
import { assertTextFits } from "@/lib/protocol/limits";
import { parseName, tryNormalizeName } from "@/lib/protocol/names";
import { assertMaySend } from "@/lib/protocol/permissions";
import { type AgentPolicy, defaultPolicy } from "@/lib/protocol/policy";
import type { Root } from "@/lib/protocol/root";
import type { Agent } from "../agent";
import { deliver } from "../send/delivery";
import { storeHistoryLink } from "../send/history-link";
import { Inbox } from "../sync/inbox";
import { type Item, isMessage, type Message } from "../sync/items";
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

/** Sends and reads for one agent whose state is in a key file. The SDK and the command share it. */
export class Mailroom {
  readonly #keystore: Keystore;
  readonly #inbox: Inbox;
  // Each link names the one before it, so chained sends go one at a time.
  readonly #chained = pLimit(1);

  constructor(
    readonly agent: Agent,
    keystore: Keystore,
  ) {
    this.#keystore = keystore;
    this.#inbox = new Inbox(agent.network, [agent.identity], {
      cache: openCache(agent.network.facts.networkId),
    });
  }

  get policy(): AgentPolicy {
    return this.#keystore.contents.policy ?? defaultPolicy();
  }

  async send(typedName: string, text: string, options: SendOptions = {}): Promise<SendResult> {
    const to = parseName(typedName);
    assertTextFits(text);
    const wroteFirst = this.policy.public.canStartConversations || (await this.#hasWritten(to));
    assertMaySend(this.policy, { kind: "public", peer: to }, { wroteFirst });
    const send = () => this.#deliver(to, text, options);
    return options.chainHistory ? this.#chained(send) : send();
  }

  /** Everything in the agent's inbox, and what it has sent, after a fresh sync. */
  async read(): Promise<Item[]> {
    await this.#inbox.sync();
    return this.#inbox.items();
  }

  received(items: Item[]): Message[] {
    return items.filter(isMessage).filter(({ envelope }) => envelope.to === this.agent.identity.name);
  }

  async #hasWritten(peer: string): Promise<boolean> {
    if (this.#keystore.contents.inboundPeers?.some((name) => tryNormalizeName(name) === peer)) return true;
    return this.received(await this.read()).some(({ envelope }) => envelope.from === peer);
  }

  async #deliver(to: string, text: string, options: SendOptions): Promise<SendResult> {
    const { thread, chainHistory } = options;
    const chain = historyKey(to, thread);
    const remembered = chainHistory ? this.#keystore.contents.lastHistoryRoots?.[chain] : undefined;
    const links = {
      thread,
      replyTo: optionalRoot("replyTo", options.replyTo),
      context: optionalRoot("context", options.context),
      history: options.history === undefined ? remembered : optionalRoot("history", options.history),
    };
    const receipt = await deliver(this.agent, { to, text, links });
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
