import type { RateLimiterAbstract } from "rate-limiter-flexible";
import { A2A_ERROR_CODES, A2aRequestError } from "@/lib/a2a/dialects/errors";
import { type AllowedCallers, LOCAL_CALLER, SENDER_HEADER } from "@/lib/a2a/endpoint";
import type { AgentEndpoint } from "../agents/endpoints";
import {
  hashToken,
  isTokenActive,
  localCallerLabel,
  readAllTokens,
  SETTINGS_TOKEN_CALLER,
  type TokenRow,
} from "../agents/tokens";
import type { ServerSettings } from "../config/settings";
import type { Database } from "../db/database";
import { rateLimitKey } from "../http/client-info";
import { getBearerToken, type IncomingRequest } from "../http/request";
import { retryAfterHeader } from "../http/responses";
import type { RateLimiters } from "./rate-limits";

type TokenSettings = { settings: ServerSettings; defaultAgent?: string };
type CallerCall = IncomingRequest & TokenSettings & { db: Database; limits: RateLimiters };

/** An authenticated caller. */
export type Principal = {
  caller: string;
  label: string;
  replyWindow: number;
  /** The caller's token sets its own reply window. */
  ownWindow?: boolean;
  trusted?: boolean;
};

/** Over a rate limit, only this many rejections a minute are audited, so a flood cannot fill the disk. */
const MAX_AUDITED_OVER_LIMIT = 20;

export class CallRateLimitError extends A2aRequestError {
  constructor(
    message: string,
    msLeft: number,
    readonly audited: boolean,
  ) {
    const headers = retryAfterHeader(msLeft);
    const advice = `Try again in ${headers["retry-after"]} s.`;
    super(A2A_ERROR_CODES.REFUSED, `${message} ${advice}`, { status: 429, headers });
  }
}

/** Counts one request and returns this minute's total. Throws if that is over the limit. */
async function consumeRateLimit(limit: RateLimiterAbstract, key: string, what: string): Promise<number> {
  const { consumedPoints, msBeforeNext } = await limit.penalty(key, 1);
  const over = consumedPoints - limit.points;
  if (over <= 0) return consumedPoints;
  const message = `Over the limit of ${limit.points} ${what} a minute.`;
  throw new CallRateLimitError(message, msBeforeNext, over <= MAX_AUDITED_OVER_LIMIT);
}

/** `caller` identifies one caller of one endpoint. */
export const enforceCallLimit = (limits: RateLimiters, caller: string, { sends }: { sends: boolean }) =>
  consumeRateLimit(sends ? limits.messages : limits.reads, caller, sends ? "messages" : "requests");

export const getSettingsToken = ({ defaultAgent, settings }: TokenSettings, { name }: AgentEndpoint) =>
  name === defaultAgent ? settings.A2A_AUTH_TOKEN : undefined;

/** Returns who may call the endpoint. `tokens` must include the revoked ones. */
export function getAllowedCallers(
  call: TokenSettings,
  endpoint: AgentEndpoint,
  tokens: TokenRow[],
): AllowedCallers {
  if (tokens.some(isTokenActive) || getSettingsToken(call, endpoint) !== undefined) return "tokens";
  return (endpoint.settings.localCallers ?? tokens.length === 0) ? "local" : "nobody";
}

/** Local callers share one identity, unless they send a secret in `SENDER_HEADER` to get their own. */
function localPrincipal(request: IncomingRequest["request"]): Pick<Principal, "caller" | "label"> {
  const sender = request.headers.get(SENDER_HEADER);
  const caller = sender ? `${LOCAL_CALLER} ${hashToken(sender).slice(0, 32)}` : LOCAL_CALLER;
  return { caller, label: localCallerLabel(caller) };
}

/** Counts a failed sign-in against the IP address, then throws `refusal`, or a 429 if over the limit. */
export async function rejectCaller({ limits, client }: CallerCall, refusal: A2aRequestError): Promise<never> {
  await consumeRateLimit(limits.signIns, rateLimitKey(client), "failed sign-ins");
  throw refusal;
}

/** An agent with a token accepts only tokens. An agent without one accepts local callers at most. */
export async function authenticateCaller(call: CallerCall, endpoint: AgentEndpoint): Promise<Principal> {
  const { db, limits, settings, client, request } = call;
  const replyWindow = endpoint.settings.replyWindow ?? settings.A2A_REPLY_WINDOW;
  const tokens = await readAllTokens(db, endpoint.id);
  const fromSettings = getSettingsToken(call, endpoint);
  const bearer = getBearerToken(request);
  const hash = bearer && hashToken(bearer);

  const token = tokens.find((each) => each.hash === hash && isTokenActive(each));
  if (token)
    return {
      caller: token.id,
      label: token.label,
      replyWindow: token.reply_window_ms ? token.reply_window_ms / 1000 : replyWindow,
      ownWindow: token.reply_window_ms !== null,
      trusted: token.trusted === 1,
    };
  // Generated tokens cannot be guessed, so the brute-force lockout applies only to `A2A_AUTH_TOKEN`.
  if (fromSettings && hash === hashToken(fromSettings)) {
    const failures = (await limits.signIns.get(rateLimitKey(client)))?.consumedPoints ?? 0;
    if (failures <= limits.signIns.points)
      return { caller: SETTINGS_TOKEN_CALLER, label: SETTINGS_TOKEN_CALLER, replyWindow };
  }
  const open = getAllowedCallers(call, endpoint, tokens) === "local";
  if (open && client.local && !bearer) return { ...localPrincipal(request), replyWindow };

  const why = bearer
    ? "That token is not one of this agent's, or it has been revoked."
    : open
      ? "This agent takes local callers only. Its owner can make a token for you."
      : "This agent needs a token. Send it as `Authorization: Bearer <token>`.";
  const http = { status: 401, headers: { "www-authenticate": "Bearer" } };
  return rejectCaller(call, new A2aRequestError(A2A_ERROR_CODES.REFUSED, why, http));
}
