export type HttpRequest = {
  method: string;
  headers: Record<string, string>;
  body?: string | Uint8Array;
  signal?: AbortSignal;
  /** Covers the response's body too. */
  timeoutMs?: number;
};

/** The part of `fetch`'s response that the console's clients use. Read its body in only one way. */
export type HttpResponse = Pick<Response, "url" | "ok" | "status" | "headers" | "json" | "text"> & {
  bytes(): Promise<Uint8Array<ArrayBuffer>>;
  /** The body, piece by piece as it arrives. Leaving the loop early closes the connection. */
  chunks(): AsyncIterable<Uint8Array>;
};
