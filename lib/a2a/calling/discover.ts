import { explain } from "@/lib/network/errors";
import type { Dialect } from "../model/events";
import { type CardProblem, type CardView, checkCard, isCard } from "./card";
import type { Line } from "./line";
import type { Auth } from "./security";
import { type Attempt, exchange, PeerError } from "./transport";

const CARD_PATHS = [".well-known/agent-card.json", ".well-known/agent.json"];
const CARD_FILE = /(\.well-known\/)?[^/]*\.json$/;
const DEADLINE_MS = 15_000;
const MOST_REDIRECTS = 3;
/** A card that needs an API key cannot say which header takes it, so try the one that LangGraph uses. */
const USUAL_API_KEY: Auth = { in: "header", name: "X-API-Key" };

export type Discovery = {
  card?: CardView;
  cardUrl?: string;
  url?: string;
  dialect?: Dialect;
  problems: CardProblem[];
};

type FetchedCard = { json: unknown; url: string };

/** The address itself if it names a JSON file, then both card paths under it, then both at its origin. */
function placesOf(given: URL, base: URL): string[] {
  const folders = [base.origin + base.pathname.replace(/\/*$/, "/"), `${base.origin}/`];
  const places = folders.flatMap((folder) => CARD_PATHS.map((path) => folder + path));
  // LangGraph serves an assistant at /a2a/<id>, and picks its card by a query.
  const [, root, assistant] = /^(.*)\/a2a\/([^/]+)\/?$/.exec(base.origin + base.pathname) ?? [];
  if (assistant) places.splice(CARD_PATHS.length, 0, `${root}/${CARD_PATHS[0]}?assistant_id=${assistant}`);
  return [...new Set([...(CARD_FILE.test(given.pathname) ? [given.href] : []), ...places])];
}

async function fetchCard(
  url: string,
  attempt: Attempt,
  auth?: Auth,
  redirects = 0,
): Promise<FetchedCard | undefined> {
  const { status, json, location } = await exchange(url, { version: "1.0", auth }, attempt);
  const next = status >= 300 && status < 400 && location ? URL.parse(location, url) : null;
  // Each redirect passes the egress check again, and gets the token only if it goes to the token's origin.
  if (next?.protocol.startsWith("http") && redirects < MOST_REDIRECTS)
    return fetchCard(next.href, attempt, auth, redirects + 1);
  return status === 200 && isCard(json) ? { json, url } : undefined;
}

async function findCard(address: string, attempt: Attempt): Promise<Discovery & { line?: Line }> {
  const given = new URL(address);
  const base = new URL(given.pathname.replace(CARD_FILE, ""), given);
  const signal = AbortSignal.any([attempt.signal, AbortSignal.timeout(DEADLINE_MS)]);
  let refusal: PeerError | undefined;
  for (const auth of [undefined, USUAL_API_KEY]) {
    if (auth && !(refusal && attempt.credential)) break;
    for (const cardUrl of placesOf(given, base)) {
      const fetched = await fetchCard(cardUrl, { ...attempt, signal }, auth).catch((error: unknown) => {
        // Some servers want a token for every path but their card's.
        if (!(error instanceof PeerError) || error.passing || !error.status) throw error;
        refusal ??= error;
      });
      if (!fetched) continue;
      const { origin, pathname } = new URL(fetched.url);
      const foundAt = origin === base.origin ? base : new URL(pathname.replace(CARD_FILE, ""), origin);
      const {
        writtenPath = base.pathname,
        line,
        ...found
      } = checkCard(fetched.json, foundAt, attempt.credential);
      // The card at the origin may belong to another agent. A console serves its default agent's card there.
      const bare = (path: string) => path.replace(/\/+$/, "");
      const atOrigin = bare(base.pathname) !== "" && cardUrl.startsWith(`${base.origin}/.well-known/`);
      if (atOrigin && bare(writtenPath) !== bare(base.pathname)) continue;
      return { ...found, line: line && { ...line, auth: line.auth ?? auth }, cardUrl };
    }
  }
  throw (
    refusal ??
    new PeerError(
      `${base.href} has no agent card, at ${CARD_PATHS.join(" or ")}. Check the address, and that its endpoint is on.`,
    )
  );
}

/** Fetches a peer's card and lists its problems. A failed fetch is returned as a problem, not thrown. */
export async function discover(address: string, attempt: Attempt): Promise<Discovery> {
  try {
    const { line, ...found } = await findCard(address, attempt);
    return { ...found, url: line?.url, dialect: line?.dialect };
  } catch (error) {
    return { problems: [{ text: explain(error), blocks: true }] };
  }
}

/** Returns the endpoint even if the card asks for a token that we lack: the peer may accept the call. */
export async function findLine(address: string, attempt: Attempt): Promise<Line> {
  const { line, problems } = await findCard(address, attempt);
  if (line) return line;
  throw new PeerError(problems.map(({ text }) => text).join(" "));
}
