/** An error whose status and message are sent to the client. */
export class HttpError extends Error {
  override name = "HttpError";

  constructor(
    readonly status: number,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}

/** A JSON response. It is cheaper than a `Response`, which the fast path would only take apart again. */
export class JsonReply<Value = unknown> {
  readonly headers: Record<string, string>;

  constructor(
    readonly value: Value,
    readonly status = 200,
    headers: Record<string, string> = {},
  ) {
    this.headers = { "content-type": "application/json", "cache-control": "no-store", ...headers };
  }
}

export type Reply = Response | JsonReply;

export const retryAfterHeader = (ms: number) => ({ "retry-after": `${Math.max(1, Math.ceil(ms / 1000))}` });
