import { comparePositions, type Position } from "@/lib/network/logs";
import type { Relationship } from "@/lib/network/ownership/tenures";
import type { Channel } from "@/lib/protocol/permissions";
import { parseLeaveNotice } from "./leave-notice";
import { remember } from "./remember";
import { isAccepted, type Settings } from "./settings/settings";
import { type Item, isMessage, type Message } from "./sync/items";

/** All that one of the user's agents and one peer have said to each other, or can read in one biome. */
export type Conversation = {
  agent: string;
  peer: string;
  biome: boolean;
  messages: Message[];
  last: Message;
};

export const isOwn = ({ envelope, reader }: Message): boolean => envelope.from === reader;

/** Whether the agent has written to its peer with this. To ask a stranger to be let out of a biome does not count. */
export const isOwnWriting = (message: Message): boolean => isOwn(message) && !parseLeaveNotice(message);

/** The most recently active first. Messages are in chain order. */
export function conversationsOf(items: Iterable<Item>): Conversation[] {
  const messages = [...items].filter(isMessage).sort((a, b) => comparePositions(a.pointer, b.pointer));
  const found = new Map<string, Conversation>();
  for (const message of messages) {
    const { reader: agent, peer } = message;
    const biome = message.biome !== undefined;
    const conversation = remember(found, `${agent} ${peer} ${biome}`, () => ({
      agent,
      peer,
      biome,
      messages: [],
      last: message,
    }));
    conversation.messages.push(message);
    conversation.last = message;
  }
  return [...found.values()].sort((a, b) => comparePositions(b.last.pointer, a.last.pointer));
}

export const lastIncoming = ({ messages }: Conversation): Message | undefined =>
  messages.findLast((message) => !isOwn(message));

/**
 * Whether the last one to write is neither accepted nor answered. What was decided about a name's earlier owner
 * does not count. While `relationshipAt` cannot tell, the name is taken to have had one owner.
 */
export function isRequest(
  conversation: Conversation,
  settings: Settings | undefined,
  relationshipAt: (position: Position) => Relationship | undefined,
): boolean {
  const { peer, biome, messages } = conversation;
  const incoming = lastIncoming(conversation);
  if (biome || !incoming) return false;
  const relationship = relationshipAt(incoming.pointer);
  if (!relationship) return settings?.peers[peer] !== "accepted" && !messages.some(isOwnWriting);
  if (settings && isAccepted(settings, peer, relationship)) return false;
  const answers = (message: Message) =>
    comparePositions(message.pointer, incoming.pointer) > 0 ||
    relationshipAt(message.pointer)?.id === relationship.id;
  return !messages.some((message) => isOwnWriting(message) && answers(message));
}

/** Thread tags, the most recently used first. */
export function threadsOf(messages: Message[]): string[] {
  return [...new Set(messages.flatMap(({ envelope }) => envelope.thread || []).reverse())];
}

export const channelOf = (peer: string, biome: boolean | undefined): Channel =>
  biome ? { kind: "biome", name: peer } : { kind: "public", peer };
