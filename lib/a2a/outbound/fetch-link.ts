import type { IncomingMessage } from "node:http";
import { formatError } from "@/lib/network/errors";
import { LIMITS } from "@/lib/protocol/limits";
import { sendEgressRequest } from "../guards/egress";
import { identifyTo, PeerError, type PeerRequestOptions } from "./transport";

const MAX_REDIRECTS = 3;
const IDLE_TIMEOUT_MS = 60_000;

/** Fetches a file that a part links to. Each redirect is checked as the link is, and a token goes only to its own origin. */
export async function fetchLink(
  link: string,
  options: PeerRequestOptions & {
    headers?: Record<string, string>;
    /** If set, `allowPrivate` holds for this origin alone. */
    trustedOrigin?: string;
  },
): Promise<IncomingMessage> {
  let url = URL.parse(link);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (!url || !/^https?:$/.test(url.protocol))
      throw new PeerError("Its link is not an http or https address.");
    const { origin } = url;
    const { url: address, headers } = identifyTo(url.href, options);
    const silent = new AbortController();
    const timer = setTimeout(() => silent.abort(), IDLE_TIMEOUT_MS);
    const signal = AbortSignal.any([options.signal, silent.signal]);
    const response = await sendEgressRequest({
      ...options,
      allowPrivate: options.allowPrivate && (options.trustedOrigin ?? origin) === origin,
      url: address,
      headers: { ...options.headers, ...headers },
      signal,
    })
      .catch((error: unknown) => {
        throw new PeerError(`${origin} cannot be reached. ${formatError(error)}`);
      })
      .finally(() => clearTimeout(timer));
    const {
      statusCode: status = 0,
      headers: { location, "content-length": length },
    } = response;
    if (status === 200 && !(Number(length) > LIMITS.fileBytes))
      return response.setTimeout(IDLE_TIMEOUT_MS, () => silent.abort());
    response.destroy();
    if (status === 200) throw new PeerError("It is over the limit of 100 MiB for a file.");
    if (!location || status < 300 || status >= 400)
      throw new PeerError(`${origin} answered with status ${status}.`);
    url = URL.parse(location, url.href);
  }
  throw new PeerError("Its link redirects too often.");
}
