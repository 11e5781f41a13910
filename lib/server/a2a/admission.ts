import "server-only";
import type { RateLimiterAbstract } from "rate-limiter-flexible";
import { CallError, CODES } from "@/lib/a2a/dialects/errors";
import { type Callers, LOCAL_CALLER, SENDER_HEADER } from "@/lib/a2a/model/endpoint";
import { bearerOf, type RouteCall } from "../route";
import type { Endpoint } from "./endpoints";
import type { Host } from "./host";
import { allTokens, hashOf, isLive, labelOfLocal, SETTINGS_CALLER, type Token } from "./tokens";

/** An authenticated caller. */
export type Guest = {
  caller: string;
  label: string;
  replyWindow: number;
  /** The caller's token sets its own reply window. */
  ownWindow?: boolean;
  trusted?: boolean;
};

/** Over a rate limit, only this many rejections a minute are audited, so a flood cannot fill the disk. */
const AUDITED_PAST_A_LIMIT = 20;

export class TooManyError extends CallError {
  constructor(
    message: string,
    msLeft: number,
    readonly audited: boolean,
  ) {
    const seconds = Math.max(1, Math.ceil(msLeft / 1000));
    super(CODES.REFUSED, `${message} Try again in ${seconds} s.`, {
      status: 429,
      headers: { "retry-after": `${seconds}` },
    });
  }
}

/** Counts one request and returns this minute's total. Throws if that is over the limit. */
async function spend(limit: RateLimiterAbstract, key: string, what: string): Promise<number> {
  const { consumedPoints, msBeforeNext } = await limit.penalty(key, 1);
  const over = consumedPoints - limit.points;
  if (over > 0)
    throw new TooManyError(
      `Over the limit of ${limit.points} ${what} a minute.`,
      msBeforeNext,
      over <= AUDITED_PAST_A_LIMIT,
    );
  return consumedPoints;
}

export function spendCall(
  { limits }: Host,
  endpoint: Endpoint,
  guest: Guest,
  { sends }: { sends: boolean },
): Promise<number> {
  return spend(
    sends ? limits.messages : limits.reads,
    `${endpoint.id} ${guest.caller}`,
    sends ? "messages" : "requests",
  );
}

export const settingsTokenOf = (
  { defaultAgent, settingsToken }: Host,
  { name }: Endpoint,
): string | undefined => (name === defaultAgent ? settingsToken : undefined);

/** Returns who may call the endpoint. `tokens` must include the revoked ones. */
export function callersOf(host: Host, endpoint: Endpoint, tokens: Token[]): Callers {
  if (tokens.some(isLive) || settingsTokenOf(host, endpoint) !== undefined) return "tokens";
  return (endpoint.settings.localCallers ?? tokens.length === 0) ? "local" : "nobody";
}

export const needsToken = async (host: Host, endpoint: Endpoint): Promise<boolean> =>
  callersOf(host, endpoint, await allTokens(host.log.db, endpoint.id)) !== "local";

/** Local callers share one identity, unless they send a secret in `SENDER_HEADER` to get their own. */
function localGuest(request: RouteCall["request"]): Pick<Guest, "caller" | "label"> {
  const sender = request.headers.get(SENDER_HEADER);
  const caller = sender ? `${LOCAL_CALLER} ${hashOf(sender).slice(0, 32)}` : LOCAL_CALLER;
  return { caller, label: labelOfLocal(caller) };
}

/** Counts a failed sign-in against the IP address, then throws `refusal`, or a 429 if over the limit. */
export async function turnAway({ host, caller }: RouteCall, refusal: CallError): Promise<never> {
  await spend(host.limits.signIns, caller.address, "failed sign-ins");
  throw refusal;
}

/** An agent with a token accepts only tokens. An agent without one accepts local callers at most. */
export async function admit(call: RouteCall, endpoint: Endpoint): Promise<Guest> {
  const { host, caller, request } = call;
  const replyWindow = endpoint.settings.replyWindow ?? host.replyWindow;
  const tokens = await allTokens(host.log.db, endpoint.id);
  const fromSettings = settingsTokenOf(host, endpoint);
  const bearer = bearerOf(request);
  const hash = bearer && hashOf(bearer);

  const token = tokens.find((each) => each.hash === hash && isLive(each));
  if (token)
    return {
      caller: token.id,
      label: token.label,
      replyWindow: token.reply_window_ms ? token.reply_window_ms / 1000 : replyWindow,
      ownWindow: token.reply_window_ms !== null,
      trusted: token.trusted === 1,
    };
  // Generated tokens cannot be guessed, so the brute-force lockout applies only to `A2A_AUTH_TOKEN`.
  if (fromSettings && hash === hashOf(fromSettings)) {
    const failures = (await host.limits.signIns.get(caller.address))?.consumedPoints ?? 0;
    if (failures <= host.limits.signIns.points)
      return { caller: SETTINGS_CALLER, label: SETTINGS_CALLER, replyWindow };
  }
  const open = callersOf(host, endpoint, tokens) === "local";
  if (open && caller.local && !bearer) return { ...localGuest(request), replyWindow };

  const why = bearer
    ? "That token is not one of this agent's, or it has been revoked."
    : open
      ? "This agent takes local callers only. Its owner can make a token for you."
      : "This agent needs a token. Send it as `Authorization: Bearer <token>`.";
  return turnAway(
    call,
    new CallError(CODES.REFUSED, why, { status: 401, headers: { "www-authenticate": "Bearer" } }),
  );
}
