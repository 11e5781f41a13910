import { isOwn } from "@/lib/client/conversations";
import type { Message } from "@/lib/client/sync/items";
import type { Finish } from "../backend";

/** Past either number of its own answers, an agent takes an exchange to be endless. */
export type Bounds = {
  /** In one chain of messages that each answer the last, which is how runners talk. */
  chain: number;
  /** To one sender with no pause, which catches programs that link nothing. */
  streak: number;
};

export const BOUNDS: Bounds = { chain: 10, streak: 50 };

export const PAUSE_SECONDS = 600;

export const ENOUGH =
  "[This exchange has reached its limit, so that two programs cannot answer each other for good. " +
  "To go on, write a new message in ten minutes.]";

/** How a reply ends if its turn did not complete. */
export const failureMark = (state: Finish["state"], reason: string): string =>
  `[This turn ${state === "rejected" ? "was rejected" : "failed"}. ${reason}]`;

/** How another runner's turn ended, as its reply tells. */
export function finishIn(reply: string): Finish {
  if (reply === ENOUGH) return { state: "failed", reason: reply.slice(1, -1) };
  const at = reply.lastIndexOf("[This turn ");
  const [, how, reason] = /^\[This turn (failed|was rejected)\. (.*)\]$/s.exec(reply.slice(at)) ?? [];
  if (!how) return { state: "completed", text: reply };
  return { state: how === "failed" ? how : "rejected", reason, text: reply.slice(0, at).trim() };
}

/**
 * What to do about a message, given all that came before it in its conversation. At a bound the agent says so,
 * once, and past it stays silent, which leaves the other side nothing to answer.
 */
export function courtesyFor(
  message: Message,
  earlier: Message[],
  bounds: Bounds,
): "answer" | "stop" | "ignore" {
  if (message.text === ENOUGH) return "ignore";
  const byRoot = new Map(earlier.map((each) => [each.pointer.root, each]));
  const parentOf = ({ envelope }: Message) => envelope.replyTo && byRoot.get(envelope.replyTo);

  let chain = 0;
  // A root covers the envelope's `replyTo`, so a chain cannot be a circle.
  for (let link = parentOf(message); link; link = parentOf(link)) chain += Number(isOwn(link));

  let streak = 0;
  let since = message.pointer.time;
  for (const each of earlier.toReversed()) {
    const asker = (isOwn(each) ? parentOf(each) : each)?.envelope.from;
    if (asker !== message.envelope.from) continue;
    if (since - each.pointer.time >= PAUSE_SECONDS) break;
    since = each.pointer.time;
    streak += Number(isOwn(each));
  }
  const over = Math.max(chain - bounds.chain, streak - bounds.streak);
  return over < 0 ? "answer" : over === 0 ? "stop" : "ignore";
}
