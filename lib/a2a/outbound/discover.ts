import { formatError } from "@/lib/network/errors";
import type { PeerDiscovery } from "../discovery";
import { trimTrailingSlash } from "./addresses";
import { checkAgentCard, isAgentCard } from "./card";
import type { PeerAuth } from "./peer-auth";
import type { PeerEndpoint } from "./peer-endpoint";
import { PeerError, type PeerRequestOptions, requestPeer } from "./transport";

const CARD_PATHS = [".well-known/agent-card.json", ".well-known/agent.json"];
const CARD_FILE = /(\.well-known\/)?[^/]*\.json$/;
const DISCOVERY_TIMEOUT_MS = 15_000;
const MAX_REDIRECTS = 3;
/** A card that needs an API key cannot say which header takes it, so try the one that LangGraph uses. */
const DEFAULT_API_KEY_AUTH: PeerAuth = { in: "header", name: "X-API-Key" };

type FetchedCard = { json: unknown; url: string };

/** The address itself if it names a JSON file, then both card paths under it, then both at its origin. */
function candidateCardUrls(given: URL, base: URL): string[] {
  const folders = [`${base.origin}${trimTrailingSlash(base.pathname)}/`, `${base.origin}/`];
  const urls = folders.flatMap((folder) => CARD_PATHS.map((path) => folder + path));
  // LangGraph serves an assistant at /a2a/<id>, and picks its card by a query.
  const [, root, assistant] = /^(.*)\/a2a\/([^/]+)\/?$/.exec(base.origin + base.pathname) ?? [];
  if (assistant) urls.splice(CARD_PATHS.length, 0, `${root}/${CARD_PATHS[0]}?assistant_id=${assistant}`);
  return [...new Set([...(CARD_FILE.test(given.pathname) ? [given.href] : []), ...urls])];
}

async function fetchCard(
  url: string,
  options: PeerRequestOptions,
  auth?: PeerAuth,
  redirects = 0,
): Promise<FetchedCard | undefined> {
  const { status, json, location } = await requestPeer(url, { version: "1.0", auth }, options);
  const next = status >= 300 && status < 400 && location ? URL.parse(location, url) : null;
  // Each redirect passes the egress check again, and gets the token only if it goes to the token's origin.
  if (next?.protocol.startsWith("http") && redirects < MAX_REDIRECTS)
    return fetchCard(next.href, options, auth, redirects + 1);
  return status === 200 && isAgentCard(json) ? { json, url } : undefined;
}

async function findCard(
  address: string,
  options: PeerRequestOptions,
): Promise<PeerDiscovery & { endpoint?: PeerEndpoint }> {
  const given = new URL(address);
  const base = new URL(given.pathname.replace(CARD_FILE, ""), given);
  const signal = AbortSignal.any([options.signal, AbortSignal.timeout(DISCOVERY_TIMEOUT_MS)]);
  let firstError: PeerError | undefined;
  for (const auth of [undefined, DEFAULT_API_KEY_AUTH]) {
    if (auth && !(firstError && options.credential)) break;
    for (const cardUrl of candidateCardUrls(given, base)) {
      const fetched = await fetchCard(cardUrl, { ...options, signal }, auth).catch((error: unknown) => {
        // Some servers want a token for every path but their card's.
        if (!(error instanceof PeerError) || error.transient || !error.status) throw error;
        firstError ??= error;
      });
      if (!fetched) continue;
      const { origin, pathname } = new URL(fetched.url);
      const foundAt = origin === base.origin ? base : new URL(pathname.replace(CARD_FILE, ""), origin);
      const checked = checkAgentCard(fetched.json, foundAt, options.credential);
      const { advertisedPath = base.pathname, endpoint, ...found } = checked;
      // The card at the origin may belong to another agent. A console serves its default agent's card there.
      const path = trimTrailingSlash(base.pathname);
      const atOrigin = path !== "" && cardUrl.startsWith(`${base.origin}/.well-known/`);
      if (atOrigin && trimTrailingSlash(advertisedPath) !== path) continue;
      return { ...found, endpoint: endpoint && { ...endpoint, auth: endpoint.auth ?? auth }, cardUrl };
    }
  }
  const advice = "Check the address, and that its endpoint is on.";
  throw (
    firstError ?? new PeerError(`${base.href} has no agent card, at ${CARD_PATHS.join(" or ")}. ${advice}`)
  );
}

/** Fetches a peer's card and lists its problems. A failed fetch is returned as a problem, not thrown. */
export async function discoverCard(address: string, options: PeerRequestOptions): Promise<PeerDiscovery> {
  try {
    const { endpoint, ...found } = await findCard(address, options);
    return { ...found, url: endpoint?.url, dialect: endpoint?.dialect };
  } catch (error) {
    return { problems: [{ text: formatError(error), blocks: true }] };
  }
}

/** Returns the endpoint even if the card asks for a token that we lack: the peer may accept the call. */
export async function findPeerEndpoint(address: string, options: PeerRequestOptions): Promise<PeerEndpoint> {
  const { endpoint, problems } = await findCard(address, options);
  if (endpoint) return endpoint;
  throw new PeerError(problems.map(({ text }) => text).join(" "));
}
