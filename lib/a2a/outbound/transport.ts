import { createHmac } from "node:crypto";
import { formatError, parseRetryAfter } from "@/lib/network/errors";
import { LimitError } from "@/lib/protocol/limits";
import { SENDER_HEADER } from "../endpoint";
import {
  type EgressPolicy,
  PrivateAddressError,
  readResponseBody,
  sendEgressRequest,
} from "../guards/egress";
import { isLocalHost, trimTrailingSlash } from "./addresses";
import { applyPeerAuth, type PeerAuth } from "./peer-auth";

/** A peer's token, and the only origin that it may be sent to. */
export type PeerCredential = { origin: string; token: string };

export type PeerConnectionOptions = EgressPolicy & {
  credential?: PeerCredential;
  /** The calling agent's secret. A console on this machine tells tokenless callers apart by its HMAC. */
  senderKey?: string | Uint8Array;
};

export type PeerRequestOptions = PeerConnectionOptions & { signal: AbortSignal };

type PeerErrorDetails = { transient?: boolean; retryAfterMs?: number; status?: number; code?: number };

/** A peer was unreachable or rejected a request. The message may quote the peer, and is safe to show. */
export class PeerError extends Error {
  override name = "PeerError";
  /** The same request may work later. */
  readonly transient?: boolean;
  readonly retryAfterMs?: number;
  readonly status?: number;
  /** The JSON-RPC error code. */
  readonly code?: number;

  constructor(message: string, details: PeerErrorDetails = {}) {
    super(message.slice(0, 500));
    Object.assign(this, details);
  }
}

type PeerRequest = { version?: string; auth?: PeerAuth; json?: object };
type PeerResponse = { status: number; json: unknown; location?: string };

/** A peer's error or redirect may echo the token. Short tokens are skipped: they would match plain words. */
export function redactToken(text: string, { credential }: PeerConnectionOptions): string {
  const token = credential?.token ?? "";
  if (token.length < 8) return text;
  return text.replaceAll(token, "[token]").replaceAll(encodeURIComponent(token), "[token]");
}

/** Sends one request. It retries only after a 401 or a redirect, which prove that nothing was processed. */
export async function requestPeer(
  url: string,
  request: PeerRequest,
  options: PeerRequestOptions,
): Promise<PeerResponse> {
  const { auth } = request;
  const response = await requestOnce(url, request, options).catch((error: unknown) => {
    // Many cards describe a bearer token as an API key in the Authorization header.
    const maybeBearer = auth?.in === "header" && auth.name.toLowerCase() === "authorization";
    if (!(maybeBearer && error instanceof PeerError && error.status === 401)) throw error;
    return requestOnce(url, { ...request, auth: undefined }, options);
  });
  const moved =
    [301, 307, 308].includes(response.status) && response.location && URL.parse(response.location, url);
  if (!moved) return response;
  // Follow only trailing-slash redirects, on our origin: behind a proxy, a server names its inner origin.
  const next = new URL(url);
  const samePath = trimTrailingSlash(moved.pathname) === trimTrailingSlash(next.pathname);
  if (!samePath || moved.pathname === next.pathname) return response;
  next.pathname = moved.pathname;
  return requestOnce(next.href, request, options);
}

/** Adds the peer's token if the address has its origin, or else names the sender to a console on this machine. */
export function identifyTo(
  address: string,
  { credential, senderKey }: PeerConnectionOptions,
  auth?: PeerAuth,
) {
  const { origin, hostname } = new URL(address);
  const token = credential?.origin === origin && credential.token;
  const { url = address, headers: secret } = token ? applyPeerAuth(address, token, auth) : {};
  const namesSender = !token && senderKey && isLocalHost(hostname);
  const headers: Record<string, string> = {
    ...(namesSender && { [SENDER_HEADER]: createHmac("sha256", senderKey).update(origin).digest("hex") }),
    ...secret,
  };
  return { url, headers, token };
}

async function requestOnce(
  address: string,
  { version, auth, json }: PeerRequest,
  options: PeerRequestOptions,
): Promise<PeerResponse> {
  const { origin } = new URL(address);
  const { credential } = options;
  const { url, token, headers: identity } = identifyTo(address, options, auth);
  const headers = { accept: "application/json", ...(version && { "a2a-version": version }), ...identity };
  function unreachable(error: unknown): never {
    const advice =
      error instanceof PrivateAddressError ? " A2A_ALLOW_PRIVATE_PEERS=true lets the console call it." : "";
    const transient = !advice && !(error instanceof LimitError);
    throw new PeerError(`${origin} cannot be reached. ${formatError(error)}${advice}`, { transient });
  }
  const body = json && JSON.stringify(json);
  const response = await sendEgressRequest({ ...options, url, headers, body }).catch(unreachable);
  const status = response.statusCode ?? 0;
  const answer = await readResponseBody(response).catch(unreachable);
  if (status === 429) {
    const retryAfterMs = parseRetryAfter(response.headers["retry-after"]);
    throw new PeerError(`${origin} is limiting requests.`, { status, transient: true, retryAfterMs });
  }
  if (status !== 401 && status !== 403) return { status, json: answer, location: response.headers.location };
  const reason = token
    ? "It refused the token."
    : credential
      ? `It needs a token, and the stored one is for ${credential.origin} only.`
      : "It needs a token. Save one with the peer. The command takes it from A2A_PEER_TOKEN.";
  throw new PeerError(`${origin} answered with status ${status}. ${reason}`, { status });
}
