import { explain } from "@/lib/network/errors";
import type { Discovery } from "../model/peers";
import { checkCard, isCard } from "./card";
import type { Line } from "./line";
import { type Attempt, exchange, PeerError } from "./transport";

const CARD_PATHS = [".well-known/agent-card.json", ".well-known/agent.json"];
const CARD_FILE = /(\.well-known\/)?[^/]*\.json$/;
const DEADLINE_MS = 15_000;
const MOST_REDIRECTS = 3;

/** The address itself if it is a card's, then both paths beneath it, then both at its origin. */
function placesOf(given: URL, base: URL): string[] {
  const folders = [base.origin + base.pathname.replace(/\/*$/, "/"), `${base.origin}/`];
  const places = folders.flatMap((folder) => CARD_PATHS.map((path) => folder + path));
  return [...new Set([...(CARD_FILE.test(given.pathname) ? [given.href] : []), ...places])];
}

async function fetchCard(url: string, attempt: Attempt, redirects = 0): Promise<unknown> {
  const { status, json, location } = await exchange(url, { version: "1.0" }, attempt);
  const next = status >= 300 && status < 400 && location ? URL.parse(location, url) : null;
  // Each hop is checked as the first was, and gets the token only if it is the token's origin.
  if (next?.protocol.startsWith("http") && redirects < MOST_REDIRECTS)
    return fetchCard(next.href, attempt, redirects + 1);
  return status === 200 && isCard(json) ? json : undefined;
}

async function findCard(address: string, attempt: Attempt): Promise<Discovery & { line?: Line }> {
  const given = new URL(address);
  const base = new URL(given.pathname.replace(CARD_FILE, ""), given);
  const signal = AbortSignal.any([attempt.signal, AbortSignal.timeout(DEADLINE_MS)]);
  let refusal: PeerError | undefined;
  for (const cardUrl of placesOf(given, base)) {
    const json = await fetchCard(cardUrl, { ...attempt, signal }).catch((error: unknown) => {
      // Some servers want a token for every path but their card's.
      if (!(error instanceof PeerError) || error.passing || !error.status) throw error;
      refusal ??= error;
    });
    if (!json) continue;
    const found = checkCard(json, base, attempt.credential);
    // The card at the origin may be another agent's, as a console's is its default agent's.
    const pathOf = (url: string) => new URL(url).pathname.replace(/\/+$/, "");
    const atOrigin = pathOf(base.href) !== "" && cardUrl.startsWith(`${base.origin}/.well-known/`);
    if (atOrigin && pathOf(found.line?.url ?? base.href) !== pathOf(base.href)) break;
    return { ...found, cardUrl };
  }
  throw (
    refusal ??
    new PeerError(
      `${base.href} has no agent card, at ${CARD_PATHS.join(" or ")}. Check the address, and that its endpoint is on.`,
    )
  );
}

/** A peer's card, and all that is wrong with it. That it cannot be had is one more such problem. */
export async function discover(address: string, attempt: Attempt): Promise<Discovery> {
  try {
    const { line, ...found } = await findCard(address, attempt);
    return { ...found, url: line?.url, dialect: line?.dialect };
  } catch (error) {
    return { problems: [{ text: explain(error), blocks: true }] };
  }
}

/** A card that asks for a token is called anyway, since the peer is the judge of that. */
export async function findLine(address: string, attempt: Attempt): Promise<Line> {
  const { line, problems } = await findCard(address, attempt);
  if (line) return line;
  throw new PeerError(problems.map(({ text }) => text).join(" "));
}
