import type { Line } from "./line";
import type { PeerError } from "./transport";

/** The legacy plugin allows 20 requests a minute. Polls take 12 of them, which leaves room for new tasks. */
const LEGACY_POLL_GAP_MS = 5000;

/** How often a message is sent to a peer that answers 429. The pauses add up to more than a minute's window. */
export const MAX_SENDS = 10;

/** Quick at first, and then well under the 60 requests a minute that a Hermes Agent allows. */
const backoffMs = (polls: number): number => Math.min(3000, 200 * 1.5 ** polls);

/** The pause before a failed request is made again. */
export function retryPause({ status, retryAfterMs }: Partial<PeerError>, tries: number): number {
  const unasked = status === 429 ? Math.min(15_000, 1000 * 2 ** tries) : 0;
  return Math.max(retryAfterMs ?? unasked, backoffMs(tries));
}

/** Spaces the polls of peers' tasks. All the tasks at one legacy peer share its allowance. */
export class PollPacer {
  readonly #lastPollAt = new Map<string, number>();

  constructor(readonly now: () => number = Date.now) {}

  /** Reserves a task's next poll, at least `atLeastMs` from now, and gives the pause until then. */
  pause(line: Line | undefined, polls: number, atLeastMs = 0): number {
    if (line?.dialect !== "legacy") return Math.max(atLeastMs, backoffMs(polls));
    const now = this.now();
    for (const [url, at] of this.#lastPollAt) if (at < now) this.#lastPollAt.delete(url);
    const at = (this.#lastPollAt.get(line.url) ?? now) + LEGACY_POLL_GAP_MS;
    this.#lastPollAt.set(line.url, at);
    return Math.max(atLeastMs, at - now);
  }
}
