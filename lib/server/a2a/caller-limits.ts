import { A2A_ERROR_CODES, A2aRequestError } from "@/lib/a2a/dialects/errors";
import { QuotaReservation } from "../http/quota-reservation";
import { retryAfterHeader } from "../http/responses";

// What one caller may hold in the console's memory at a time.
/** Requests whose response has not been fully sent. */
const MAX_OPEN_REQUESTS = 256;
const MAX_OPEN_STREAMS = 64;
/** Streams and blocking calls that wait on the same task. */
const MAX_WAITS_PER_TASK = 16;
/** The total size of the open requests and of the tasks that they read. */
const MAX_OPEN_MIB = 32;
/** Anything this small is exempt from the byte limit, so a caller at its limit can still poll and cancel. */
const MAX_EXEMPT_BYTES = 64 * 1024;

export const overLimitError = (message: string, retrySeconds = 5): A2aRequestError =>
  new A2aRequestError(A2A_ERROR_CODES.REFUSED, message, {
    status: 429,
    headers: retryAfterHeader(1000 * retrySeconds),
  });

/** Counts one request against its caller's memory limits, until it is released. */
export class CallerLimits extends QuotaReservation {
  /** The error that was thrown, because the SDK's transports pass on only its message. */
  exceeded?: A2aRequestError;

  /** `caller` identifies one caller of one endpoint. */
  constructor(readonly caller: string) {
    super();
  }

  reserveRequest(): void {
    this.#reserve("requests", 1, MAX_OPEN_REQUESTS, `${MAX_OPEN_REQUESTS} open requests`);
  }

  reserveStream(): void {
    this.#reserve("streams", 1, MAX_OPEN_STREAMS, `${MAX_OPEN_STREAMS} open streams`);
  }

  /** Waits are limited by count, because each gets a copy of a result whose size is not yet known. */
  reserveWait(taskId: string): void {
    this.#reserve(taskId, 1, MAX_WAITS_PER_TASK, `${MAX_WAITS_PER_TASK} waits for one task`);
  }

  reserveBytes(bytes: number): void {
    const what = `${MAX_OPEN_MIB} MiB in open requests and unread answers`;
    if (bytes > MAX_EXEMPT_BYTES) this.#reserve("bytes", bytes, MAX_OPEN_MIB * 2 ** 20, what);
  }

  #reserve(resource: string, amount: number, limit: number, what: string): void {
    if (this.take(`call ${this.caller} ${resource}`, amount, limit)) return;
    const message = `Over the limit of ${what} for one caller. Close some, or wait for them to end.`;
    this.exceeded = overLimitError(message);
    throw this.exceeded;
  }
}
