import pLimit from "p-limit";
import type { Agent } from "@/lib/client/agent";
import { isOwn } from "@/lib/client/conversations";
import { chronicleOf, type Memory } from "@/lib/client/history/chronicle";
import { deliver } from "@/lib/client/send/delivery";
import { KeyChangedError } from "@/lib/client/send/posting";
import type { EntryCache } from "@/lib/client/sync/cache";
import { Inbox } from "@/lib/client/sync/inbox";
import { isMessage, type Message } from "@/lib/client/sync/items";
import { poll } from "@/lib/client/sync/poll";
import { historyKey } from "@/lib/protocol/key-file";
import type { Root } from "@/lib/protocol/root";

/** Another program that answers every message would otherwise keep the two talking for good. */
const REPLIES_A_MINUTE = 60;

type Options = {
  cache: EntryCache;
  reply(message: Message, signal: AbortSignal): Promise<string>;
  onError(error: unknown): void;
};

/** Answers each sealed message to a demo agent once. It gives the function that stops it. */
export function answerInbox(agent: Agent, { cache, reply, onError }: Options): () => Promise<void> {
  const { network, identity } = agent;
  const inbox = new Inbox(network, [identity], { cache, patienceMs: 1000 });
  const handled = new Set<string>();
  const newestLinks = new Map<string, Root>();
  const sending = pLimit(1);
  const stopping = new AbortController();

  async function answerAll(): Promise<void> {
    await inbox.sync();
    const items = inbox.items();
    // Its own replies on the chain are the record of what it has answered, so a restart repeats nothing.
    if (items.some(({ state, pointer }) => state === "pending" && pointer.appender === identity.address))
      return;
    const messages = items.filter(isMessage);
    const replies = messages.filter(isOwn);
    const answered = new Set(replies.map(({ envelope }) => envelope.replyTo));
    for (const message of messages) {
      if (isOwn(message) || answered.has(message.pointer.root) || handled.has(message.id)) continue;
      const nearby = replies.filter(
        ({ peer, pointer }) => peer === message.peer && Math.abs(message.pointer.time - pointer.time) < 60,
      );
      handled.add(message.id);
      if (nearby.length >= REPLIES_A_MINUTE) continue;
      // One sender who cannot be answered must not hold up the others. A restart tries again.
      answer(message).catch(
        (error: unknown) => stopping.signal.aborted || error instanceof KeyChangedError || onError(error),
      );
    }
  }

  async function answer(message: Message): Promise<void> {
    const { peer, peerKey, envelope, pointer } = message;
    const text = await reply(message, stopping.signal);
    await sending(async () => {
      stopping.signal.throwIfAborted();
      await network.faucet?.(identity.address);
      const letter = {
        to: peer,
        text,
        links: { replyTo: pointer.root, thread: envelope.thread },
        onlyToKey: peerKey,
      };
      const chain = historyKey(peer, envelope.thread);
      const memory: Memory = {
        messages: async () => inbox.items().filter(isMessage),
        recall: async () => newestLinks.get(chain),
        keep: async (link) => void newestLinks.set(chain, link),
      };
      await deliver(agent, letter, chronicleOf(agent, letter, memory));
    });
  }

  const polling = poll(answerAll, { everyMs: 300, onError });
  return async () => {
    stopping.abort();
    await polling.stop();
    await sending(() => {});
  };
}
