import "server-only";
import type { RateLimiterAbstract } from "rate-limiter-flexible";
import { CallError, CODES } from "@/lib/a2a/dialects/errors";
import { LOCAL_CALLER } from "@/lib/a2a/model/endpoint";
import { bearerOf, type RouteCall } from "../route";
import type { Endpoint } from "./endpoints";
import type { Host } from "./host";
import { hashOf, liveTokens, SETTINGS_CALLER } from "./tokens";

/** A caller that has been let in. */
export type Guest = { caller: string; label: string; replyWindow: number; trusted?: boolean };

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

async function spend(limit: RateLimiterAbstract, key: string, what: string): Promise<void> {
  const { consumedPoints, msBeforeNext } = await limit.penalty(key, 1);
  const over = consumedPoints - limit.points;
  if (over > 0)
    throw new TooManyError(
      `Over the limit of ${limit.points} ${what} a minute.`,
      msBeforeNext,
      over <= AUDITED_PAST_A_LIMIT,
    );
}

export function spendCall(
  { limits }: Host,
  endpoint: Endpoint,
  guest: Guest,
  { sends }: { sends: boolean },
): Promise<void> {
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

export async function needsToken(host: Host, endpoint: Endpoint): Promise<boolean> {
  return (
    settingsTokenOf(host, endpoint) !== undefined || (await liveTokens(host.log.db, endpoint.id)).length > 0
  );
}

/** Counts a refusal against the caller's address, and throws it, or a 429 once there have been many. */
export async function turnAway({ host, caller }: RouteCall, refusal: CallError): Promise<never> {
  await spend(host.limits.signIns, caller.address, "failed sign-ins");
  throw refusal;
}

/** An agent that has a token takes only tokens. One that has none takes only local callers. */
export async function admit(call: RouteCall, endpoint: Endpoint): Promise<Guest> {
  const { host, caller, request } = call;
  const replyWindow = endpoint.settings.replyWindow ?? host.replyWindow;
  const tokens = await liveTokens(host.log.db, endpoint.id);
  const fromSettings = settingsTokenOf(host, endpoint);
  const bearer = bearerOf(request);
  const hash = bearer && hashOf(bearer);

  const token = tokens.find((each) => each.hash === hash);
  if (token)
    return {
      caller: token.id,
      label: token.label,
      replyWindow: token.reply_window_ms ? token.reply_window_ms / 1000 : replyWindow,
      trusted: token.trusted === 1,
    };
  // Our own tokens cannot be guessed, so only one that a person chose is refused while an address is guessing.
  if (fromSettings && hash === hashOf(fromSettings)) {
    const failures = (await host.limits.signIns.get(caller.address))?.consumedPoints ?? 0;
    if (failures <= host.limits.signIns.points)
      return { caller: SETTINGS_CALLER, label: SETTINGS_CALLER, replyWindow };
  }
  const open = tokens.length === 0 && !fromSettings;
  if (open && caller.local && !bearer) return { caller: LOCAL_CALLER, label: LOCAL_CALLER, replyWindow };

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
