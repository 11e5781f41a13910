import { explain } from "@/lib/network/errors";
import { LimitError } from "@/lib/protocol/limits";
import { filterText } from "../guards/inbound";
import { open, PrivateAddressError, type Reach, readJson, retryAfterMs } from "../guards/outgoing";

/** A bearer token, and the one origin that may see it. */
export type Credential = { origin: string; token: string };

export type Access = Reach & { credential?: Credential };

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
    super(filterText(message.slice(0, 500)));
    Object.assign(this, details);
  }
}

export type Answer = { status: number; json: unknown; location?: string };

export async function exchange(
  url: string,
  { version, json }: { version?: string; json?: object },
  { credential, ...attempt }: Attempt,
): Promise<Answer> {
  const { origin } = new URL(url);
  const token = credential?.origin === origin && credential.token;
  const headers = {
    accept: "application/json",
    ...(version && { "a2a-version": version }),
    ...(token && { authorization: `Bearer ${token}` }),
  };
  let answer: Answer;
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
