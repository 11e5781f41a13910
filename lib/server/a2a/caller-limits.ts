import "server-only";
import { A2A_ERROR_CODES, A2aRequestError } from "@/lib/a2a/dialects/errors";
import type { Principal } from "../auth/callers";
import { type CallReservation, MAX_EXEMPT_BYTES, OPEN_CALL_LIMITS } from "./open-calls";
import type { RequestContext } from "./request-context";

export const overLimitError = (message: string, retrySeconds = 5): A2aRequestError =>
  new A2aRequestError(A2A_ERROR_CODES.REFUSED, message, {
    status: 429,
    headers: { "retry-after": `${retrySeconds}` },
  });

/** Counts one request against its caller's memory limits until the response is sent or the socket closes. */
export class CallerLimits {
  readonly #reservation: CallReservation;
  readonly #caller: string;

  constructor({ call: { services, client }, endpoint }: RequestContext, principal: Principal) {
    this.#caller = `${endpoint.id} ${principal.caller}`;
    this.#reservation = services.openCalls.reserve();
    services.whenClosed(client.requestId, this.#reservation.release);
  }

  reserveRequest(): void {
    this.#reserve("requests", 1, OPEN_CALL_LIMITS.requests, `${OPEN_CALL_LIMITS.requests} open requests`);
  }

  reserveStream(): void {
    this.#reserve("streams", 1, OPEN_CALL_LIMITS.streams, `${OPEN_CALL_LIMITS.streams} open streams`);
  }

  /** Waits are limited by count, because each gets a copy of a result whose size is not yet known. */
  reserveWait(taskId: string): void {
    this.#reserve(
      taskId,
      1,
      OPEN_CALL_LIMITS.waitsPerTask,
      `${OPEN_CALL_LIMITS.waitsPerTask} waits for one task`,
    );
  }

  reserveBytes(bytes: number): void {
    const what = `${OPEN_CALL_LIMITS.bytes / 2 ** 20} MiB in open requests and unread answers`;
    if (bytes > MAX_EXEMPT_BYTES) this.#reserve("bytes", bytes, OPEN_CALL_LIMITS.bytes, what);
  }

  #reserve(resource: string, amount: number, limit: number, what: string): void {
    if (!this.#reservation.take(`${this.#caller} ${resource}`, amount, limit))
      throw overLimitError(`Over the limit of ${what} for one caller. Close some, or wait for them to end.`);
  }
}
