import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import type { LookupFunction } from "node:net";
import { useAgent as publicOnlyAgent } from "request-filtering-agent";

export type Outgoing = {
  url: string;
  headers: Record<string, string>;
  body: string;
  /** Otherwise the address must be public, as it is resolved for this very connection. */
  allowPrivate: boolean;
  signal: AbortSignal;
  lookup?: LookupFunction;
};

/** Posts to a URL that someone else chose. No redirect is followed, so the headers go nowhere else. */
export async function post({
  url,
  body,
  allowPrivate,
  ...options
}: Outgoing): Promise<Pick<IncomingMessage, "statusCode" | "headers">> {
  const target = new URL(url);
  const request = (target.protocol === "https:" ? httpsRequest : httpRequest)(target, {
    ...options,
    method: "POST",
    agent: allowPrivate ? false : publicOnlyAgent(target.href),
  });
  const [response] = (await once(request.end(body), "response").catch((cause: Error) => {
    if (cause.message.includes("is not allowed"))
      throw new Error("Its address is not a public one.", { cause });
    throw new Error(options.signal.aborted ? "It did not answer in time." : cause.message, { cause });
  })) as [IncomingMessage];
  response.destroy();
  return response;
}
