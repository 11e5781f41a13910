// Decides what a message asks of an agent, from its conversation and the time alone.
import { lastValidBiomeDocument } from "@/lib/client/biomes/history";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import { parseForward } from "@/lib/client/conversations/forward";
import { parseLeaveNotice } from "@/lib/client/conversations/leave-notice";
import { bodyOf, markdownOf } from "@/lib/client/requests/body";
import { getRoundStatus, type RoundStatus } from "@/lib/client/requests/round-status";
import {
  isAbandoned,
  isOpen,
  type RequestIndex,
  type TrackedRequest,
  trackRequests,
} from "@/lib/client/requests/track-requests";
import { getOrCreate } from "@/lib/client/store/get-or-create";
import type { Inbox } from "@/lib/client/sync/inbox";
import type { InboxMessage } from "@/lib/client/sync/items";
import { type BiomeDocument, hasMember } from "@/lib/protocol/biome";
import { mentionsAll, mentionsName } from "@/lib/protocol/mentions";

/** One conversation's messages and requests. `biome` is its current document. */
export type ConversationState = RequestIndex & { messages: InboxMessage[]; biome?: BiomeDocument };

export type TurnDuty =
  | { type: "reply"; request?: undefined }
  | { type: "answer"; request: TrackedRequest }
  | { type: "lead"; request: TrackedRequest; status: RoundStatus };

/** A lead waits for the members without a turn. `until` is in Unix seconds. */
export type Duty = TurnDuty | WaitDuty | { type: "none" } | { type: "skip"; reason: string };

type WaitDuty = { type: "wait"; until: number; request: TrackedRequest; status: RoundStatus };

const NONE: Duty = { type: "none" };

/** Returns a lookup of each message's conversation among `messages`, which tracks each conversation once. */
export function indexConversations(
  messages: InboxMessage[],
  inbox: Inbox,
): (message: InboxMessage) => ConversationState {
  const known = new Map<string, ConversationState>();
  return ({ peer, biome }) =>
    getOrCreate(known, `${peer} ${biome}`, () => {
      const own = messages.filter((each) => each.peer === peer && each.biome === biome);
      const history = biome ? inbox.biomes.history(biome) : undefined;
      return { ...trackRequests(own, history), messages: own, biome: lastValidBiomeDocument(history) };
    });
}

/** `now` is in Unix seconds. */
export function triage(message: InboxMessage, conversation: ConversationState, now: number): Duty {
  const request = conversation.requests.get(message.pointer.root);
  if (request) return triageRequest(request, conversation, now);
  if (isOwnMessage(message) || bodyOf(message) || conversation.byMessage.has(message)) return NONE;
  if (parseLeaveNotice(message) || (message.biome && !isAddressed(message))) return NONE;
  return { type: "reply" };
}

function triageRequest(request: TrackedRequest, { biome }: ConversationState, now: number): Duty {
  const { message, round, answerer } = request;
  const { reader } = message;
  if (biome && !hasMember(biome, reader)) return NONE;
  if (round && biome && answerer === reader) {
    if (request.answer) return NONE;
    const status = getRoundStatus(request, biome, now);
    return status.phase === "collecting"
      ? { type: "wait", until: status.changesAt, request, status }
      : { type: "lead", request, status };
  }
  const isAsked = round
    ? round.respondents.includes(reader) && !round.answers.has(reader)
    : answerer === reader || (!answerer && isAddressed(message));
  if (isOwnMessage(message) || !isAsked) return NONE;
  if (isOpen(request, now) && now < (round?.closesAt ?? Infinity) + 1) return { type: "answer", request };
  if (isAbandoned(request))
    return { type: "skip", reason: "The request was cancelled before its turn began." };
  return {
    type: "skip",
    reason: request.answer
      ? "The round had its result already."
      : "Its deadline passed before its turn began.",
  };
}

/** A name in a forward's attribution line does not count as a mention. */
export const isMentioned = (message: InboxMessage): boolean =>
  mentionsName(parseForward(markdownOf(message)).text, message.reader);

/** `@all` in a reply wakes nobody, or one program that quoted it would wake all the others again. */
const isAddressed = (message: InboxMessage): boolean =>
  isMentioned(message) || (!message.envelope.replyTo && mentionsAll(parseForward(markdownOf(message)).text));

/** Returns whether the agent has replied to a message. Only a result answers a round that the agent asked itself. */
export function answeredAmong(messages: InboxMessage[]): (message: InboxMessage) => boolean {
  const keysOf = (replies: InboxMessage[]) =>
    new Set(replies.map(({ peer, envelope }) => `${peer} ${envelope.replyTo}`));
  const own = messages.filter(isOwnMessage);
  const [replied, answered] = [
    keysOf(own),
    keysOf(own.filter((each) => bodyOf(each)?.kind === "final-response")),
  ];
  return (message) =>
    (isOwnMessage(message) ? answered : replied).has(`${message.peer} ${message.pointer.root}`);
}
