import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import type { LookupFunction } from "node:net";
import { useAgent as publicOnlyAgent } from "request-filtering-agent";
import { LIMITS, LimitError } from "@/lib/protocol/limits";

/** A task's JSON escapes its output and often repeats it in the history, so allow four times the limit. */
const MAX_RESPONSE_LENGTH = 4 * LIMITS.outputBytes;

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

export class PrivateAddressError extends Error {
  override name = "PrivateAddressError";
}

/**
 * Sends a request to a URL that someone else chose. Redirects are not followed, so the headers reach no other
 * host. Unlike `fetch`, which gives up after 300 seconds, this waits until `signal` aborts.
 */
export async function sendEgressRequest({
  url,
  headers,
  body,
  allowPrivate,
  lookup,
  signal,
}: EgressRequest): Promise<IncomingMessage> {
  const target = new URL(url);
  try {
    const request = (target.protocol === "https:" ? httpsRequest : httpRequest)(target, {
      method: body === undefined ? "GET" : "POST",
      headers: { ...(body !== undefined && { "content-type": "application/json" }), ...headers },
      agent: allowPrivate ? false : publicOnlyAgent(target.href),
      lookup,
      signal,
    });
    // Later errors, such as an abort during the body, reach the reader through the response stream.
    const [response] = await once(request.on("error", () => {}).end(body), "response");
    return response;
  } catch (cause) {
    const { message, code } = cause as NodeJS.ErrnoException;
    if (message.includes("is not allowed"))
      throw new PrivateAddressError("Its address is not a public one.", { cause });
    throw new Error(
      signal.aborted ? "It did not answer in time." : (ERROR_MESSAGES[code ?? ""] ?? (message || code)),
      { cause },
    );
  }
}

const ERROR_MESSAGES: Record<string, string> = {
  ECONNREFUSED: "Nothing is listening at its address.",
  ENOTFOUND: "Its host name does not exist.",
  ECONNRESET: "It closed the connection.",
};

/** Returns `undefined` if the body is not JSON. */
export async function readJsonResponse(response: IncomingMessage): Promise<unknown> {
  let text = "";
  for await (const chunk of response.setEncoding("utf8")) {
    text += chunk;
    if (text.length > MAX_RESPONSE_LENGTH) throw new LimitError("Its answer is over the limit of 16 MiB.");
  }
  try {
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}

/** The delay in milliseconds that a `Retry-After` header asks for. The header holds seconds or a date. */
export function readRetryAfterMs({ headers }: IncomingMessage): number | undefined {
  const header = headers["retry-after"] ?? "";
  const ms = /^[\d.]+$/.test(header) ? 1000 * Number(header) : Date.parse(header) - Date.now();
  return ms >= 0 ? ms : undefined;
}
