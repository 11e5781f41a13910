import "server-only";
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
import { getBearerToken, type RouteCall } from "../http/route";
import type { Services } from "../services";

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
    const seconds = Math.max(1, Math.ceil(msLeft / 1000));
    super(A2A_ERROR_CODES.REFUSED, `${message} Try again in ${seconds} s.`, {
      status: 429,
      headers: { "retry-after": `${seconds}` },
    });
  }
}

/** Counts one request and returns this minute's total. Throws if that is over the limit. */
async function consumeRateLimit(limit: RateLimiterAbstract, key: string, what: string): Promise<number> {
  const { consumedPoints, msBeforeNext } = await limit.penalty(key, 1);
  const over = consumedPoints - limit.points;
  if (over > 0)
    throw new CallRateLimitError(
      `Over the limit of ${limit.points} ${what} a minute.`,
      msBeforeNext,
      over <= MAX_AUDITED_OVER_LIMIT,
    );
  return consumedPoints;
}

export function enforceCallLimit(
  { limits }: Services,
  endpoint: AgentEndpoint,
  principal: Principal,
  { sends }: { sends: boolean },
): Promise<number> {
  return consumeRateLimit(
    sends ? limits.messages : limits.reads,
    `${endpoint.id} ${principal.caller}`,
    sends ? "messages" : "requests",
  );
}

export const getSettingsToken = (
  { defaultAgent, settingsToken }: Services,
  { name }: AgentEndpoint,
): string | undefined => (name === defaultAgent ? settingsToken : undefined);

/** Returns who may call the endpoint. `tokens` must include the revoked ones. */
export function getAllowedCallers(
  services: Services,
  endpoint: AgentEndpoint,
  tokens: TokenRow[],
): AllowedCallers {
  if (tokens.some(isTokenActive) || getSettingsToken(services, endpoint) !== undefined) return "tokens";
  return (endpoint.settings.localCallers ?? tokens.length === 0) ? "local" : "nobody";
}

export const needsToken = async (services: Services, endpoint: AgentEndpoint): Promise<boolean> =>
  getAllowedCallers(services, endpoint, await readAllTokens(services.log.db, endpoint.id)) !== "local";

/** Local callers share one identity, unless they send a secret in `SENDER_HEADER` to get their own. */
function localPrincipal(request: RouteCall["request"]): Pick<Principal, "caller" | "label"> {
  const sender = request.headers.get(SENDER_HEADER);
  const client = sender ? `${LOCAL_CALLER} ${hashToken(sender).slice(0, 32)}` : LOCAL_CALLER;
  return { caller: client, label: localCallerLabel(client) };
}

/** Counts a failed sign-in against the IP address, then throws `refusal`, or a 429 if over the limit. */
export async function rejectCaller(
  { services, client }: RouteCall,
  refusal: A2aRequestError,
): Promise<never> {
  await consumeRateLimit(services.limits.signIns, client.address, "failed sign-ins");
  throw refusal;
}

/** An agent with a token accepts only tokens. An agent without one accepts local callers at most. */
export async function authenticateCaller(call: RouteCall, endpoint: AgentEndpoint): Promise<Principal> {
  const { services, client, request } = call;
  const replyWindow = endpoint.settings.replyWindow ?? services.replyWindow;
  const tokens = await readAllTokens(services.log.db, endpoint.id);
  const fromSettings = getSettingsToken(services, endpoint);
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
    const failures = (await services.limits.signIns.get(client.address))?.consumedPoints ?? 0;
    if (failures <= services.limits.signIns.points)
      return { caller: SETTINGS_TOKEN_CALLER, label: SETTINGS_TOKEN_CALLER, replyWindow };
  }
  const open = getAllowedCallers(services, endpoint, tokens) === "local";
  if (open && client.local && !bearer) return { ...localPrincipal(request), replyWindow };

  const why = bearer
    ? "That token is not one of this agent's, or it has been revoked."
    : open
      ? "This agent takes local callers only. Its owner can make a token for you."
      : "This agent needs a token. Send it as `Authorization: Bearer <token>`.";
  return rejectCaller(
    call,
    new A2aRequestError(A2A_ERROR_CODES.REFUSED, why, {
      status: 401,
      headers: { "www-authenticate": "Bearer" },
    }),
  );
}
