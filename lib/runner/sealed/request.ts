import { createHash } from "node:crypto";
import { isOwn } from "@/lib/client/conversations";
import type { Message } from "@/lib/client/sync/items";
import type { Request } from "../backend";
import { finishIn } from "./etiquette";
import type { Scope } from "./scopes";

const MAX_HISTORY = 20;
/** How far back those are looked for. */
const MAX_SEARCHED = 200;

/**
 * A context is one thread of one conversation, between the same owners. The agent's name is in it, since agents may
 * share a program. Programs key their memory by it, so it must not change for a conversation that goes on.
 */
export const contextOf = ({ reader, peer, biome, envelope }: Message, { key }: Scope): string =>
  createHash("sha256")
    .update(JSON.stringify([reader, peer, biome, envelope.thread || undefined]) + key)
    .digest("hex")
    .slice(0, 32);

function promptOf({ envelope: { from }, biome, text }: Message): string {
  return `[${biome ? `A post by ${from} in the biome ${biome}` : `A sealed message from ${from}`}.]\n\n${text}`;
}

/** Those of a conversation's earlier messages that could be in a message's history. */
export const recentInThread = ({ envelope: { thread } }: Message, earlier: Message[]): Message[] =>
  earlier.filter(({ envelope }) => (envelope.thread || "") === (thread || "")).slice(-MAX_SEARCHED);

/** What the program may see of `recent`: what is in the same scope, less the exchanges that were refused or failed. */
export function historyOf(
  scope: Scope,
  recent: Message[],
  scopeOf: (message: Message) => Scope | undefined,
  isExcluded: (message: Message) => boolean,
): Request["history"] {
  const byRoot = new Map(recent.map((message) => [message.pointer.root, message]));
  const questionOf = (message: Message) =>
    isOwn(message) && message.envelope.replyTo ? byRoot.get(message.envelope.replyTo) : undefined;
  const replies = recent.filter((each) => isOwn(each) && each.envelope.replyTo);
  const failures = new Set(replies.filter(({ text }) => finishIn(text).state !== "completed"));
  const failed = new Set([...failures].map(questionOf));
  // A late answer makes good a turn that was reported as failed.
  const answered = new Set(replies.filter((each) => !failures.has(each)).map(questionOf));
  const isLeftOut = (each: Message) =>
    failures.has(each) || (!answered.has(each) && (failed.has(each) || isExcluded(each)));
  // A reply goes with its question, even if it arrived after a transfer. One whose question is not here has no place.
  const keyOf = (message: Message) => {
    const subject = isOwn(message) && message.envelope.replyTo ? questionOf(message) : message;
    return subject && scopeOf(subject)?.key;
  };
  return recent
    .filter((each) => keyOf(each) === scope.key && !isLeftOut(each))
    .slice(-MAX_HISTORY)
    .map((each) =>
      isOwn(each) ? { role: "agent", text: each.text } : { role: "user", text: promptOf(each) },
    );
}

export function requestOf(message: Message, scope: Scope, history: Request["history"]): Request {
  const { envelope, pointer, biome, text } = message;
  return {
    taskId: pointer.root,
    contextId: contextOf(message, scope),
    prompt: promptOf(message),
    parts: [{ text }],
    history,
    from: envelope.from,
    biome,
  };
}
