import "server-only";
import * as z from "zod";
import { isLocalNetwork } from "@/lib/network/config";
import { nameField } from "@/lib/protocol/fields";
import { hashToken } from "../agents/tokens";
import { findAllowlistEntry, getAllowedNames, notAllowedMessage } from "../config/allowed-names";
import { getBearerToken, HttpError, parseQuery, type RouteCall } from "../http/route";
import { findManagedOwner } from "./operator";
import { requireSession } from "./sessions";

function hasJoinToken({ settings: { HERMES_JOIN_TOKEN }, request }: RouteCall): boolean {
  return (
    HERMES_JOIN_TOKEN !== undefined &&
    hashToken(getBearerToken(request) ?? "") === hashToken(HERMES_JOIN_TOKEN)
  );
}

export const retryAfterHeader = (ms: number) => ({ "retry-after": `${Math.max(1, Math.ceil(ms / 1000))}` });

/** Authorizes an upload and returns the quota account to charge. `?as=` names the uploading agent. */
export async function requireUploader(call: RouteCall): Promise<string> {
  if (call.client.local && isLocalNetwork(call.config)) return "local callers";
  if (hasJoinToken(call)) return "HERMES_JOIN_TOKEN";
  const addresses = await requireSession(call);
  const entries = getAllowedNames(call);
  if (entries.includes("*") && isLocalNetwork(call.config)) return "*";

  const { as } = parseQuery(z.object({ as: nameField.optional() }), call.request);
  if (as && !findAllowlistEntry(call, as)) throw new HttpError(403, notAllowedMessage(as));
  const names = as ? [as] : entries.filter((entry) => !entry.startsWith("*"));
  const owners = await Promise.all(names.map((name) => findManagedOwner(call, addresses, name)));
  const name = names.find((_, index) => owners[index]);
  const entry = name && findAllowlistEntry(call, name);
  if (entry) return entry;
  throw as
    ? new HttpError(401, `Sign in with the address that ${as} points to.`)
    : new HttpError(403, "Uploads need a name in HERMES_ALLOWED_NAMES. Pass it as ?as=<name>.");
}

/** Rate-limits reads by IP address on a public network, where each read costs the operator. */
export async function enforceReadLimit(
  call: RouteCall,
  kind: "blobs" | "rpc",
  cost: () => number | Promise<number>,
): Promise<void> {
  if (isLocalNetwork(call.config) || call.client.local || hasJoinToken(call)) return;
  const limit = call.services.limits[kind];
  const { consumedPoints, msBeforeNext } = await limit.penalty(call.client.address, await cost());
  if (consumedPoints > limit.points)
    throw new HttpError(
      429,
      `Over the rate limit of ${limit.points} reads a minute.`,
      retryAfterHeader(msBeforeNext),
    );
}
