import { isLocalNetwork, type NetworkConfig } from "@/lib/network/config";
import { hashToken } from "../agents/tokens";
import { findAllowlistEntry, getAllowedNames, notAllowedMessage } from "../config/allowed-names";
import type { ServerSettings } from "../config/settings";
import { rateLimitKey } from "../http/client-info";
import { getBearerToken } from "../http/request";
import { HttpError, retryAfterHeader } from "../http/responses";
import { type AuthorizeContext, findManagedOwner, notManagedError } from "./authorize";
import type { RateLimiters } from "./rate-limits";
import { requireSession } from "./sessions";

type NetworkCall = AuthorizeContext & {
  config: NetworkConfig;
  settings: ServerSettings;
  limits: RateLimiters;
};

const hasJoinToken = ({ settings: { HERMES_JOIN_TOKEN }, request }: NetworkCall): boolean =>
  HERMES_JOIN_TOKEN !== undefined &&
  hashToken(getBearerToken(request) ?? "") === hashToken(HERMES_JOIN_TOKEN);

/** Authorizes an upload and returns the quota account to charge. `as` names the uploading agent. */
export async function requireUploader(call: NetworkCall, as: string | undefined): Promise<string> {
  if (call.client.local && isLocalNetwork(call.config)) return "local callers";
  if (hasJoinToken(call)) return "HERMES_JOIN_TOKEN";
  const addresses = await requireSession(call);
  const entries = getAllowedNames(call);
  if (entries.includes("*") && isLocalNetwork(call.config)) return "*";

  if (as && !findAllowlistEntry(call, as)) throw new HttpError(403, notAllowedMessage(as));
  const names = as ? [as] : entries.filter((entry) => !entry.startsWith("*"));
  const owners = await Promise.all(names.map((name) => findManagedOwner(call, addresses, name)));
  const name = names.find((_, index) => owners[index]);
  const entry = name && findAllowlistEntry(call, name);
  if (entry) return entry;
  throw as
    ? notManagedError(as)
    : new HttpError(403, "Uploads need a name in HERMES_ALLOWED_NAMES. Pass it as ?as=<name>.");
}

/** Rate-limits reads by IP address on a public network, where each read costs the operator. */
export async function enforceReadLimit(
  call: NetworkCall,
  kind: "blobs" | "rpc",
  cost: () => number | Promise<number>,
): Promise<void> {
  if (isLocalNetwork(call.config) || call.client.local || hasJoinToken(call)) return;
  const limit = call.limits[kind];
  const { consumedPoints, msBeforeNext } = await limit.penalty(rateLimitKey(call.client), await cost());
  if (consumedPoints <= limit.points) return;
  const message = `Over the rate limit of ${limit.points} reads a minute.`;
  throw new HttpError(429, message, retryAfterHeader(msBeforeNext));
}
