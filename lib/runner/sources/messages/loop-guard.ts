import { isOwnMessage } from "@/lib/client/conversations/conversations";
import type { InboxMessage } from "@/lib/client/sync/items";
import { LOOP_LIMIT_NOTICE, LOOP_PAUSE_SECONDS } from "@/lib/protocol/reply-status";

/** Limits on an agent's own answers. Past either one, it treats the exchange as an endless loop. */
export type LoopLimits = {
  /** Answers in one `replyTo` chain, which is how two runners talk to each other. */
  chain: number;
  /** Answers to one sender with no pause of `LOOP_PAUSE_SECONDS`. This catches bots that omit `replyTo`. */
  streak: number;
};

export const LOOP_REASON = "The exchange has reached the limit that ends loops between programs.";

export const DEFAULT_LOOP_LIMITS: LoopLimits = { chain: 10, streak: 50 };

/**
 * Decides whether to answer a message, given the earlier ones in its conversation. At a limit the agent sends
 * `LOOP_LIMIT_NOTICE` once, and past it stays silent, so that the other side has nothing to answer.
 */
export function loopGuard(
  message: InboxMessage,
  earlier: InboxMessage[],
  limits: LoopLimits,
): "answer" | "stop" | "ignore" {
  if (message.text === LOOP_LIMIT_NOTICE) return "ignore";
  const byRoot = new Map(earlier.map((each) => [each.pointer.root, each]));
  const parentOf = ({ envelope }: InboxMessage) => envelope.replyTo && byRoot.get(envelope.replyTo);

  let chain = 0;
  // A root is a hash over the envelope, including `replyTo`, so this chain cannot have a cycle.
  for (let link = parentOf(message); link; link = parentOf(link)) chain += Number(isOwnMessage(link));

  let streak = 0;
  let since = message.pointer.time;
  for (const each of earlier.toReversed()) {
    const asker = (isOwnMessage(each) ? parentOf(each) : each)?.envelope.from;
    if (asker !== message.envelope.from) continue;
    if (since - each.pointer.time >= LOOP_PAUSE_SECONDS) break;
    since = each.pointer.time;
    streak += Number(isOwnMessage(each));
  }
  const over = Math.max(chain - limits.chain, streak - limits.streak);
  return over < 0 ? "answer" : over === 0 ? "stop" : "ignore";
}
