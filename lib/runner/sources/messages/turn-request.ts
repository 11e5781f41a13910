import { createHash } from "node:crypto";
import { parseTurnResult } from "@/lib/a2a/task/reply-status";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import type { InboxMessage } from "@/lib/client/sync/items";
import type { TurnRequest } from "../../backend";
import type { OwnershipScope } from "../../consent/scopes";

const MAX_HISTORY = 20;
/** How many of a thread's recent messages are considered for the history. */
const MAX_SEARCHED = 200;

/**
 * A context is one thread of one conversation, between the same owners. The id covers the agent's name,
 * because agents may share a program. Programs key their memory by it, so it must stay stable.
 */
export function contextIdOf({ reader, peer, biome, envelope }: InboxMessage, scope: OwnershipScope): string {
  const conversation = JSON.stringify([reader, peer, biome, envelope.thread || undefined]);
  return createHash("sha256").update(`${conversation}${scope.key}`).digest("hex").slice(0, 32);
}

type History = TurnRequest["history"];

function promptOf({ envelope: { from }, biome, text }: InboxMessage): string {
  return `[${biome ? `A post by ${from} in the biome ${biome}` : `A sealed message from ${from}`}.]\n\n${text}`;
}

/** The most recent of `earlier` that are in the same thread as the message. */
export const recentInThread = ({ envelope }: InboxMessage, earlier: InboxMessage[]): InboxMessage[] =>
  earlier.filter((each) => (each.envelope.thread || "") === (envelope.thread || "")).slice(-MAX_SEARCHED);

/** The messages of `recent` that are in the same scope, without the exchanges that were blocked or failed. */
export function buildTurnHistory(
  scope: OwnershipScope,
  recent: InboxMessage[],
  scopeOf: (message: InboxMessage) => OwnershipScope | undefined,
  isExcluded: (message: InboxMessage) => boolean,
): History {
  const byRoot = new Map(recent.map((message) => [message.pointer.root, message]));
  const questionOf = (message: InboxMessage) =>
    isOwnMessage(message) && message.envelope.replyTo ? byRoot.get(message.envelope.replyTo) : undefined;
  const replies = recent.filter((each) => isOwnMessage(each) && each.envelope.replyTo);
  const failures = new Set(replies.filter(({ text }) => parseTurnResult(text).state !== "completed"));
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
    .map((each) =>
      isOwnMessage(each) ? { role: "agent", text: each.text } : { role: "user", text: promptOf(each) },
    );
}

export function toTurnRequest(message: InboxMessage, scope: OwnershipScope, history: History): TurnRequest {
  const { envelope, pointer, biome, text } = message;
  const [contextId, prompt] = [contextIdOf(message, scope), promptOf(message)];
  return { taskId: pointer.root, contextId, prompt, parts: [{ text }], history, from: envelope.from, biome };
}
