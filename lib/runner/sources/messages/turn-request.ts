import { createHash } from "node:crypto";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import { openSealedFile } from "@/lib/client/files/sealed-files";
import { filesOf, markdownOf } from "@/lib/client/requests/body";
import { type TrackedRequest, threadOf } from "@/lib/client/requests/track-requests";
import type { InboxMessage } from "@/lib/client/sync/items";
import type { BlobStore } from "@/lib/network/network";
import { parseTurnResult } from "@/lib/protocol/reply-status";
import { turnIdOf } from "@/lib/protocol/request";
import type { TurnOrigin, TurnRequest } from "../../backend";
import type { OwnershipScope } from "../../consent/scopes";
import { formatGathered, type Gathered, promptOf, withFileLines } from "./prompts";
import type { ConversationState } from "./triage";

const MAX_HISTORY = 20;
/** How many of a thread's recent messages are considered for the history. */
const MAX_SEARCHED = 200;

/**
 * Splits a thread into contexts. What one turn asks in a feed is apart from that turn, which waits for it.
 * Work for an outside caller is apart from what members say to each other.
 */
function partitionOf(request: TrackedRequest | undefined): string {
  if (!request) return "";
  const { message, body } = request;
  const parent = message.biome && !request.round ? body.parent : undefined;
  return parent || body.reach
    ? JSON.stringify([message.envelope.from, parent, body.reach !== undefined])
    : "";
}

const threadFor = ({ envelope }: InboxMessage, request: TrackedRequest | undefined): string | undefined =>
  envelope.thread || (request && threadOf(request));

/**
 * A context is one thread of one conversation, between the same owners. The id covers the agent's name,
 * because agents may share a program. Programs key their memory by it, so it must stay stable.
 */
export function contextIdOf(message: InboxMessage, scope: OwnershipScope, request?: TrackedRequest): string {
  const { reader, peer, biome } = message;
  const conversation = JSON.stringify([reader, peer, biome, threadFor(message, request)]);
  return createHash("sha256")
    .update(`${conversation}${scope.key}${partitionOf(request)}`)
    .digest("hex")
    .slice(0, 32);
}

type History = TurnRequest["history"];

/** The most recent of `earlier` that are in the message's thread and partition, without other members' answers. */
export function recentInThread(
  message: InboxMessage,
  earlier: InboxMessage[],
  conversation: ConversationState,
): InboxMessage[] {
  const partition = partitionOf(conversation.requests.get(message.pointer.root));
  function isShown(each: InboxMessage): boolean {
    const request = conversation.byMessage.get(each);
    const isAside =
      request && ![request.message, request.answer?.message].includes(each) && !isOwnMessage(each);
    return !isAside && each !== request?.cancel && partitionOf(request) === partition;
  }
  const threadIn = (each: InboxMessage) => threadFor(each, conversation.requests.get(each.pointer.root));
  const thread = threadIn(message);
  return earlier.filter((each) => threadIn(each) === thread && isShown(each)).slice(-MAX_SEARCHED);
}

type HistoryOptions = {
  conversation: ConversationState;
  scopeOf(message: InboxMessage): OwnershipScope | undefined;
  isExcluded(message: InboxMessage): boolean;
};

/** The messages of `recent` that are in the same scope, without the exchanges that were blocked or failed. */
export function buildTurnHistory(
  scope: OwnershipScope,
  recent: InboxMessage[],
  { conversation, scopeOf, isExcluded }: HistoryOptions,
): History {
  const byRoot = new Map(recent.map((message) => [message.pointer.root, message]));
  const questionOf = (message: InboxMessage) =>
    isOwnMessage(message) && message.envelope.replyTo ? byRoot.get(message.envelope.replyTo) : undefined;
  const replies = recent.filter((each) => isOwnMessage(each) && each.envelope.replyTo);
  const failures = new Set(replies.filter((each) => parseTurnResult(markdownOf(each)).state !== "completed"));
  const failed = new Set([...failures].map(questionOf));
  // A late answer puts a turn that was reported as failed back into the history.
  const answered = new Set(replies.filter((each) => !failures.has(each)).map(questionOf));
  const isLeftOut = (each: InboxMessage) =>
    failures.has(each) || (!answered.has(each) && (failed.has(each) || isExcluded(each)));
  // A reply has its question's scope, even after a transfer. It is dropped if `recent` lacks the question.
  const keyOf = (message: InboxMessage) => {
    const subject = isOwnMessage(message) && message.envelope.replyTo ? questionOf(message) : message;
    return subject && scopeOf(subject)?.key;
  };
  return recent
    .filter((each) => keyOf(each) === scope.key && !isLeftOut(each))
    .slice(-MAX_HISTORY)
    .map((each) => {
      const request = conversation.requests.get(each.pointer.root);
      return isOwnMessage(each) && !request?.round
        ? { role: "agent", text: withFileLines(each) }
        : { role: "user", text: promptOf(each, request, conversation.biome) };
    });
}

export function originOf(
  { reader, pointer, envelope, biome }: InboxMessage,
  request?: TrackedRequest,
): TurnOrigin {
  const id = turnIdOf(reader, pointer.root);
  if (!request) return { id, depth: 0, teams: [], thread: envelope.thread };
  const { parent, depth = 0, teams = [], reach, deadline = Infinity } = request.body;
  const origin = { id, parent, depth, teams, reach, deadline, thread: threadOf(request) };
  if (!request.round || !biome) return origin;
  const { team, closesAt } = request.round;
  const inRound = { ...origin, teams: [...teams, biome] };
  if (team.lead === reader) return { ...inRound, memberSeconds: team.deadline };
  return { ...inRound, parent: turnIdOf(team.lead, pointer.root), deadline: Math.min(deadline, closesAt) };
}

type TurnContent = {
  scope: OwnershipScope;
  conversation: ConversationState;
  history: History;
  gathered?: Gathered;
  blobs: BlobStore;
  /** The earlier messages whose senders are not blocked. */
  earlier: InboxMessage[];
};

export function toTurnRequest(
  message: InboxMessage,
  { scope, conversation, history, gathered, blobs, earlier }: TurnContent,
): TurnRequest {
  const { envelope, pointer, biome } = message;
  const request = conversation.requests.get(pointer.root);
  const answers = gathered ? [formatGathered(gathered)] : [];
  // A member that its lead asks in a round gets the files of the round's question too.
  const round = request?.parent?.round && earlier.find(({ id }) => id === request.parent?.message.id);
  const withFiles = [round, message, ...(gathered?.answers.map((answer) => answer.message) ?? [])];
  const files = withFiles.flatMap((each) => (each ? filesOf(each) : []));
  // A file that was passed on is the same file.
  const distinct = new Map(files.map((file) => [JSON.stringify(file), file]));
  return {
    files: [...distinct.values()].map((file) => openSealedFile(blobs, file)),
    taskId: pointer.root,
    contextId: contextIdOf(message, scope, request),
    prompt: [promptOf(message, request, conversation.biome), ...answers].join("\n\n"),
    parts: [markdownOf(message), ...answers].map((text) => ({ text })),
    history,
    from: envelope.from,
    biome,
    origin: originOf(message, request),
  };
}
