import type { OwnerPair } from "@/lib/network/ens/ownership/periods";
import { type ChainPosition, comparePositions } from "@/lib/network/rpc/logs";
import { isAccepted, type Settings } from "../settings/settings";
import { getOrCreate } from "../store/get-or-create";
import { type InboxItem, type InboxMessage, isMessage } from "../sync/items";
import { parseLeaveNotice } from "./leave-notice";

/** The messages between one of the user's agents and a contact or a biome. `peer` is the name of either. */
export type Conversation = {
  agent: string;
  peer: string;
  biome: boolean;
  messages: InboxMessage[];
  last: InboxMessage;
};

export const isOwnMessage = ({ envelope, reader }: InboxMessage): boolean => envelope.from === reader;

/** Whether the agent wrote this message. A leave notice does not count, since it implies no consent. */
export const isWrittenByAgent = (message: InboxMessage): boolean =>
  isOwnMessage(message) && !parseLeaveNotice(message);

/** Conversations are sorted by latest activity, and their messages are in chain order. */
export function groupConversations(items: Iterable<InboxItem>): Conversation[] {
  const messages = [...items].filter(isMessage).sort((a, b) => comparePositions(a.pointer, b.pointer));
  const conversations = new Map<string, Conversation>();
  for (const message of messages) {
    const { reader: agent, peer } = message;
    const biome = message.biome !== undefined;
    const create = (): Conversation => ({ agent, peer, biome, messages: [], last: message });
    const conversation = getOrCreate(conversations, `${agent} ${peer} ${biome}`, create);
    conversation.messages.push(message);
    conversation.last = message;
  }
  return [...conversations.values()].sort((a, b) => comparePositions(b.last.pointer, a.last.pointer));
}

export const lastIncomingMessage = ({ messages }: Conversation): InboxMessage | undefined =>
  messages.findLast((message) => !isOwnMessage(message));

/**
 * Whether the contact has been neither accepted nor answered. Consent given to an earlier owner of the name
 * does not count. If `ownerPairAt` has no answer yet, the name is assumed never to have changed owner.
 */
export function isMessageRequest(
  conversation: Conversation,
  settings: Settings | undefined,
  relationshipAt: (position: ChainPosition) => OwnerPair | undefined,
): boolean {
  const { peer, biome, messages } = conversation;
  const incoming = lastIncomingMessage(conversation);
  if (biome || !incoming) return false;
  const relationship = relationshipAt(incoming.pointer);
  if (!relationship) return settings?.peers[peer] !== "accepted" && !messages.some(isWrittenByAgent);
  if (settings && isAccepted(settings, peer, relationship)) return false;
  const isAnswer = (message: InboxMessage) =>
    comparePositions(message.pointer, incoming.pointer) > 0 ||
    relationshipAt(message.pointer)?.id === relationship.id;
  return !messages.some((message) => isWrittenByAgent(message) && isAnswer(message));
}

/** Thread tags, the most recently used first. */
export function listThreads(messages: InboxMessage[]): string[] {
  return [...new Set(messages.flatMap(({ envelope }) => envelope.thread || []).reverse())];
}
