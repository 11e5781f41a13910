import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import type { LookupFunction } from "node:net";
import { useAgent as publicOnlyAgent } from "request-filtering-agent";
import { defineError, HermesError } from "@/lib/protocol/errors";
import { LIMITS, LimitError } from "@/lib/protocol/limits";

/** A task's JSON escapes its output and often repeats it in the history, so allow four times the limit. */
const MAX_RESPONSE_BYTES = 4 * LIMITS.outputBytes;
/** TCP keep-alive stops a NAT from dropping a connection that is waiting for a slow answer. */
const KEEP_ALIVE_MS = 60_000;

/** Which addresses a request may go to. This protects against server-side request forgery (SSRF). */
export type EgressPolicy = {
  /** If false, the IP address must be public. It is checked on connect, which defeats DNS rebinding. */
  allowPrivate: boolean;
  lookup?: LookupFunction;
};

/** A request with a `body` is a POST. Its content type is JSON unless `headers` overrides it. */
export type EgressRequest = EgressPolicy & {
  url: string;
  headers?: Record<string, string>;
  body?: string;
  signal: AbortSignal;
};

export class PrivateAddressError extends defineError("PrivateAddressError", "PRIVATE_ADDRESS") {}

/**
 * Sends a request to a URL that someone else chose. Redirects are not followed, so the headers reach no other
 * host. Unlike `fetch`, which gives up after 300 seconds, this waits until `signal` aborts.
 */
export async function sendEgressRequest(options: EgressRequest): Promise<IncomingMessage> {
  const { url, headers, body, allowPrivate, lookup, signal } = options;
  const target = new URL(url);
  try {
    const request = (target.protocol === "https:" ? httpsRequest : httpRequest)(target, {
      method: body === undefined ? "GET" : "POST",
      headers: { ...(body !== undefined && { "content-type": "application/json" }), ...headers },
      agent: allowPrivate ? false : publicOnlyAgent(target.href),
      lookup,
      signal,
    });
    request.on("socket", (socket) => socket.setKeepAlive(true, KEEP_ALIVE_MS));
    // Later errors, such as an abort during the body, reach the reader through the response stream.
    const [response] = await once(request.on("error", () => {}).end(body), "response");
    return response;
  } catch (cause) {
    const { message, code = "" } = cause as NodeJS.ErrnoException;
    // The filtering agent's errors have no class or code.
    if (/^DNS lookup .* is not allowed/.test(message))
      throw new PrivateAddressError("Its address is not a public one.", { cause });
    const reason = signal.aborted ? "It did not answer in time." : ERROR_MESSAGES[code];
    throw new HermesError("UNREACHABLE", reason ?? (message || code), { cause });
  }
}

const ERROR_MESSAGES: Record<string, string> = {
  ECONNREFUSED: "Nothing is listening at its address.",
  ENOTFOUND: "Its host name does not exist.",
  ECONNRESET: "It closed the connection.",
};

export function parseJsonOrText(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    return text;
  }
}

/** The body's JSON value, or its text if it is not JSON. */
export async function readResponseBody(response: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > MAX_RESPONSE_BYTES) throw new LimitError("Its answer is over the limit of 16 MiB.");
    chunks.push(chunk);
  }
  return parseJsonOrText(Buffer.concat(chunks).toString());
}
