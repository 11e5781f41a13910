import { comparePositions, type Position } from "@/lib/network/logs";
import type { Relationship } from "@/lib/network/ownership/tenures";
import type { Channel } from "@/lib/protocol/permissions";
import { parseLeaveNotice } from "./leave-notice";
import { remember } from "./remember";
import { isAccepted, type Settings } from "./settings/settings";
import { type Item, isMessage, type Message } from "./sync/items";

/** The messages between one of the user's agents and a contact or a biome. `peer` is the name of either. */
export type Conversation = {
  agent: string;
  peer: string;
  biome: boolean;
  messages: Message[];
  last: Message;
};

export const isOwn = ({ envelope, reader }: Message): boolean => envelope.from === reader;

/** Whether the agent wrote this message. A leave notice does not count, since it implies no consent. */
export const isOwnWriting = (message: Message): boolean => isOwn(message) && !parseLeaveNotice(message);

/** Conversations are sorted by latest activity, and their messages are in chain order. */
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
 * Whether the contact has been neither accepted nor answered. Consent given to an earlier owner of the name
 * does not count. If `relationshipAt` has no answer yet, the name is assumed never to have changed owner.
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
