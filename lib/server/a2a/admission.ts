import "server-only";
import type { RateLimiterAbstract } from "rate-limiter-flexible";
import { CallError, CODES } from "@/lib/a2a/dialects/errors";
import { type Callers, LOCAL_CALLER, SENDER_HEADER } from "@/lib/a2a/model/endpoint";
import { bearerOf, type RouteCall } from "../route";
import type { Endpoint } from "./endpoints";
import type { Host } from "./host";
import { allTokens, hashOf, isLive, labelOfLocal, SETTINGS_CALLER, type Token } from "./tokens";

/** A caller that has been let in. */
export type Guest = {
  caller: string;
  label: string;
  replyWindow: number;
  /** Its token has a reply window of its own. */
  ownWindow?: boolean;
  trusted?: boolean;
};

/** Past a limit, only this many more refusals a minute go into the audit log, so a flood cannot fill the disk. */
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

/** It gives how many there have been this minute. */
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

/** `tokens` are all that the endpoint has ever had. */
export function callersOf(host: Host, endpoint: Endpoint, tokens: Token[]): Callers {
  if (tokens.some(isLive) || settingsTokenOf(host, endpoint) !== undefined) return "tokens";
  return (endpoint.settings.localCallers ?? tokens.length === 0) ? "local" : "nobody";
}

export const needsToken = async (host: Host, endpoint: Endpoint): Promise<boolean> =>
  callersOf(host, endpoint, await allTokens(host.log.db, endpoint.id)) !== "local";

/** Local callers are all one caller, except those that send a secret of their own to keep their tasks apart. */
function localGuest(request: RouteCall["request"]): Pick<Guest, "caller" | "label"> {
  const sender = request.headers.get(SENDER_HEADER);
  const caller = sender ? `${LOCAL_CALLER} ${hashOf(sender).slice(0, 32)}` : LOCAL_CALLER;
  return { caller, label: labelOfLocal(caller) };
}

/** Counts a refusal against the caller's address, and throws it, or a 429 once there have been many. */
export async function turnAway({ host, caller }: RouteCall, refusal: CallError): Promise<never> {
  await spend(host.limits.signIns, caller.address, "failed sign-ins");
  throw refusal;
}

/** An agent that has a token takes only tokens. One that has none takes at most local callers. */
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
  // Our own tokens cannot be guessed, so only one that a person chose is refused while an address is guessing.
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
