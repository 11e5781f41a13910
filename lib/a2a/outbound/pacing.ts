import { type Backoff, backoffDelay } from "@/lib/network/retry";
import type { PeerEndpoint } from "./peer-endpoint";
import type { PeerError } from "./transport";

/** The legacy plugin allows 20 requests a minute. Polls use 12, which leaves room for new tasks. */
const LEGACY_POLL_GAP_MS = 5000;

/** Attempts to send to a peer that answers 429. Their back-off outlasts a one-minute rate-limit window. */
export const MAX_SEND_ATTEMPTS = 10;

/** Quick at first, and then well under the 60 requests a minute that a Hermes Agent allows. */
const POLL_BACKOFF: Backoff = { firstMs: 200, maxMs: 3000, factor: 1.5 };
export const RATE_LIMIT_BACKOFF: Backoff = { firstMs: 1000, maxMs: 15_000 };

/** The back-off before a failed request is retried. It honours `Retry-After`. */
export const peerRetryDelayMs = ({ status, retryAfterMs }: Partial<PeerError>, tries: number): number =>
  backoffDelay(
    tries,
    status === 429 && retryAfterMs === undefined ? RATE_LIMIT_BACKOFF : POLL_BACKOFF,
    retryAfterMs,
  );

/** Spaces out the polls of peers' tasks. All tasks at one legacy peer share its rate limit. */
export class PollPacer {
  readonly #lastPollAt = new Map<string, number>();

  constructor(readonly now: () => number = Date.now) {}

  /** Reserves a task's next poll, at least `atLeastMs` from now, and returns the delay until then. */
  reserve(endpoint: PeerEndpoint | undefined, polls: number, atLeastMs = 0): number {
    if (endpoint?.dialect !== "legacy") return Math.max(atLeastMs, backoffDelay(polls, POLL_BACKOFF));
    const now = this.now();
    for (const [url, at] of this.#lastPollAt) if (at < now) this.#lastPollAt.delete(url);
    const at = (this.#lastPollAt.get(endpoint.url) ?? now) + LEGACY_POLL_GAP_MS;
    this.#lastPollAt.set(endpoint.url, at);
    return Math.max(atLeastMs, at - now);
  }
}
