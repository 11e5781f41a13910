import { createHmac } from "node:crypto";
import { explain } from "@/lib/network/errors";
import { LimitError } from "@/lib/protocol/limits";
import { open, PrivateAddressError, type Reach, readJson, retryAfterMs } from "../guards/outgoing";
import { SENDER_HEADER } from "../model/endpoint";
import { isLocalHost } from "./addresses";
import { type Auth, authorize } from "./security";

/** A secret, and the one origin that may see it. */
export type Credential = { origin: string; token: string };

export type Access = Reach & {
  credential?: Credential;
  /** A secret of the calling agent. By it, a console on this machine tells callers with no token apart. */
  senderKey?: string | Uint8Array;
};

/** One request's access, and what ends its wait. */
export type Attempt = Access & { signal: AbortSignal };

type Details = { passing?: boolean; retryAfterMs?: number; status?: number; code?: number };

/** A peer could not be reached, or refused. The message may quote the peer, and is fit to show. */
export class PeerError extends Error {
  override name = "PeerError";
  /** The same request may work later. */
  readonly passing?: boolean;
  readonly retryAfterMs?: number;
  readonly status?: number;
  /** A JSON-RPC error's. */
  readonly code?: number;

  constructor(message: string, details: Details = {}) {
    super(message.slice(0, 500));
    Object.assign(this, details);
  }
}

type PeerRequest = { version?: string; auth?: Auth; json?: object };
type PeerResponse = { status: number; json: unknown; location?: string };

/** A peer's error or redirect may quote the request. A short token would match ordinary words. */
export function withoutToken(text: string, { credential }: Access): string {
  const token = credential?.token ?? "";
  return token.length < 8
    ? text
    : text.replaceAll(token, "[token]").replaceAll(encodeURIComponent(token), "[token]");
}

/** One request. It is made again only after an answer which shows that it was not taken. */
export async function exchange(url: string, request: PeerRequest, attempt: Attempt): Promise<PeerResponse> {
  const { auth } = request;
  const response = await exchangeOnce(url, request, attempt).catch((error: unknown) => {
    // Many cards describe a bearer token as an API key in the Authorization header.
    const maybeBearer = auth?.in === "header" && auth.name.toLowerCase() === "authorization";
    if (!(maybeBearer && error instanceof PeerError && error.status === 401)) throw error;
    return exchangeOnce(url, { ...request, auth: undefined }, attempt);
  });
  const moved =
    [301, 307, 308].includes(response.status) && response.location && URL.parse(response.location, url);
  if (!moved) return response;
  // Frameworks redirect to add or drop a trailing slash, and behind a proxy they name their inner origin.
  const next = new URL(url);
  const bare = (path: string) => path.replace(/\/$/, "");
  if (moved.pathname === next.pathname || bare(moved.pathname) !== bare(next.pathname)) return response;
  next.pathname = moved.pathname;
  return exchangeOnce(next.href, request, attempt);
}

async function exchangeOnce(
  address: string,
  { version, auth, json }: PeerRequest,
  { credential, senderKey, ...attempt }: Attempt,
): Promise<PeerResponse> {
  const { origin, hostname } = new URL(address);
  const token = credential?.origin === origin && credential.token;
  const { url, headers: secret } = token ? authorize(address, token, auth) : { url: address, headers: {} };
  const sender =
    !token &&
    senderKey &&
    isLocalHost(hostname) &&
    createHmac("sha256", senderKey).update(origin).digest("hex");
  const headers = {
    accept: "application/json",
    ...(version && { "a2a-version": version }),
    ...(sender && { [SENDER_HEADER]: sender }),
    ...secret,
  };
  let answer: PeerResponse;
  let pause: number | undefined;
  try {
    const response = await open({ ...attempt, url, headers, body: json && JSON.stringify(json) });
    answer = {
      status: response.statusCode ?? 0,
      location: response.headers.location,
      json: await readJson(response),
    };
    pause = retryAfterMs(response);
  } catch (error) {
    const advice =
      error instanceof PrivateAddressError ? " A2A_ALLOW_PRIVATE_PEERS=true lets the console call it." : "";
    throw new PeerError(`${origin} cannot be reached. ${explain(error)}${advice}`, {
      passing: !advice && !(error instanceof LimitError),
    });
  }
  const { status } = answer;
  if (status === 429)
    throw new PeerError(`${origin} is limiting requests.`, { status, passing: true, retryAfterMs: pause });
  if (status !== 401 && status !== 403) return answer;
  const why = token
    ? "It refused the token."
    : credential
      ? `It needs a token, and the peer's is for ${credential.origin} only.`
      : "It needs a token. Add it as a peer, with one.";
  throw new PeerError(`${origin} answered with status ${status}. ${why}`, { status });
}
