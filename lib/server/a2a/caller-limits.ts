import "server-only";
import { CallError, CODES } from "@/lib/a2a/dialects/errors";
import type { Guest } from "./admission";
import { OPEN_LIMITS, type Reservation, SMALL_BYTES } from "./open-calls";
import type { Visit } from "./visit";

export const overLimit = (message: string, retrySeconds = 5): CallError =>
  new CallError(CODES.REFUSED, message, { status: 429, headers: { "retry-after": `${retrySeconds}` } });

/** Counts one request against its caller's memory limits until the response is sent or the socket closes. */
export class CallerLimits {
  readonly #reservation: Reservation;
  readonly #caller: string;

  constructor({ call: { host, caller }, endpoint }: Visit, guest: Guest) {
    this.#caller = `${endpoint.id} ${guest.caller}`;
    this.#reservation = host.openCalls.reserve();
    host.whenClosed(caller.requestId, this.#reservation.release);
  }

  holdRequest(): void {
    this.#take("requests", 1, OPEN_LIMITS.requests, `${OPEN_LIMITS.requests} open requests`);
  }

  holdStream(): void {
    this.#take("streams", 1, OPEN_LIMITS.streams, `${OPEN_LIMITS.streams} open streams`);
  }

  /** Waits are limited by count, because each gets a copy of a result whose size is not yet known. */
  holdWait(taskId: string): void {
    this.#take(taskId, 1, OPEN_LIMITS.waitsPerTask, `${OPEN_LIMITS.waitsPerTask} waits for one task`);
  }

  holdBytes(bytes: number): void {
    const what = `${OPEN_LIMITS.bytes / 2 ** 20} MiB in open requests and unread answers`;
    if (bytes > SMALL_BYTES) this.#take("bytes", bytes, OPEN_LIMITS.bytes, what);
  }

  #take(resource: string, amount: number, limit: number, what: string): void {
    if (!this.#reservation.take(`${this.#caller} ${resource}`, amount, limit))
      throw overLimit(`Over the limit of ${what} for one caller. Close some, or wait for them to end.`);
  }
}
