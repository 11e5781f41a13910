import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import type { LookupFunction } from "node:net";
import { useAgent as publicOnlyAgent } from "request-filtering-agent";
import { LIMITS, LimitError } from "@/lib/protocol/limits";

/** A task has its output, and often the same again in its history, as JSON. */
const LARGEST_ANSWER = 4 * LIMITS.outputBytes;

/** Which addresses a request may go to. */
export type Reach = {
  /** Otherwise the address must be public, as it is resolved for this very connection. */
  allowPrivate: boolean;
  lookup?: LookupFunction;
};

/** With a body it is a POST, of JSON unless a header says otherwise. */
export type Outgoing = Reach & {
  url: string;
  headers?: Record<string, string>;
  body?: string;
  signal: AbortSignal;
};

export class PrivateAddressError extends Error {
  override name = "PrivateAddressError";
}

/**
 * Sends a request to a URL that someone else chose. No redirect is followed, so the headers go nowhere else.
 * Unlike `fetch`, which gives up at 300 seconds, it waits for as long as its signal lets it.
 */
export async function open({
  url,
  headers,
  body,
  allowPrivate,
  lookup,
  signal,
}: Outgoing): Promise<IncomingMessage> {
  const target = new URL(url);
  try {
    const request = (target.protocol === "https:" ? httpsRequest : httpRequest)(target, {
      method: body === undefined ? "GET" : "POST",
      headers: { ...(body !== undefined && { "content-type": "application/json" }), ...headers },
      agent: allowPrivate ? false : publicOnlyAgent(target.href),
      lookup,
      signal,
    });
    // An abort after the answer has begun is told to whoever reads it.
    const [response] = await once(request.on("error", () => {}).end(body), "response");
    return response;
  } catch (cause) {
    const { message, code } = cause as NodeJS.ErrnoException;
    if (message.includes("is not allowed"))
      throw new PrivateAddressError("Its address is not a public one.", { cause });
    throw new Error(
      signal.aborted ? "It did not answer in time." : (CAUSES[code ?? ""] ?? (message || code)),
      { cause },
    );
  }
}

const CAUSES: Record<string, string> = {
  ECONNREFUSED: "Nothing is listening at its address.",
  ENOTFOUND: "Its host name does not exist.",
  ECONNRESET: "It closed the connection.",
};

/** The body, or `undefined` if it is not JSON. */
export async function readJson(response: IncomingMessage): Promise<unknown> {
  let text = "";
  for await (const chunk of response.setEncoding("utf8")) {
    text += chunk;
    if (text.length > LARGEST_ANSWER) throw new LimitError("Its answer is over the limit of 16 MiB.");
  }
  try {
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}

/** The pause that a `Retry-After` header asks for, in seconds or as a date. */
export function retryAfterMs({ headers }: IncomingMessage): number | undefined {
  const header = headers["retry-after"] ?? "";
  const ms = /^[\d.]+$/.test(header) ? 1000 * Number(header) : Date.parse(header) - Date.now();
  return ms >= 0 ? ms : undefined;
}
