import "server-only";
import { type EndpointView, endpointPath } from "@/lib/a2a/model/endpoint";
import { ChainUnavailableError } from "@/lib/network/chain-unavailable";
import { nameField } from "@/lib/protocol/fields";
import { entryAllowing, notAllowed } from "../allowed-names";
import type { Holder } from "../holders";
import { HttpError, parseInput, type RouteCall } from "../route";
import { requireSession } from "../sessions";
import type { AuditNote } from "../tasks/batch";
import { callersOf, settingsTokenOf } from "./admission";
import { type Endpoint, isRunnerOnline, readEndpoint } from "./endpoints";
import { allTokens, isLive, tokenInfo } from "./tokens";

/** Returns the name's owner if its `addr` is in `addresses`. A cached mismatch is rechecked on the chain. */
export async function managedHolder(
  { host }: RouteCall,
  addresses: string[],
  name: string,
): Promise<Holder | undefined> {
  const remembered = await host.holderOf(name);
  const holder = addresses.includes(remembered.address ?? "")
    ? remembered
    : await host.holderOf(name, { fresh: true });
  return addresses.includes(holder.address ?? "") ? holder : undefined;
}

/** Returns the endpoint of the agent in the URL. Throws unless the session manages that agent. */
export async function requireEndpoint(call: RouteCall): Promise<Endpoint> {
  const name = parseInput(nameField, call.params.name);
  const holder = await managedHolder(call, await requireSession(call), name);
  if (!holder) throw new HttpError(401, `Sign in with the address that ${name} points to.`);
  if (!entryAllowing(call, name)) throw new HttpError(403, notAllowed(name));
  return readEndpoint(call.host, name, holder, { toSetUp: true });
}

/** In a chain outage the owner is only the last known one, who may revoke access but not grant it. */
export function assertMayGrant({ chain }: RouteCall): void {
  if (chain.isDown) throw new ChainUnavailableError();
}

/** Builds an audit entry for an action by the owner, who is identified by the name's `addr`. */
export function operatorNote(
  call: RouteCall,
  endpoint: Endpoint,
  action: string,
  more: Partial<AuditNote> = {},
): AuditNote {
  return {
    endpoint_id: endpoint.id,
    caller: endpoint.address ?? "",
    actor: "operator",
    address: call.caller.address,
    action,
    outcome: "ok",
    task_id: null,
    detail: "",
    ...more,
  };
}

export async function viewEndpoint({ host, caller }: RouteCall, endpoint: Endpoint): Promise<EndpointView> {
  const tokens = await allTokens(host.log.db, endpoint.id);
  return {
    url: `${caller.origin}${endpointPath(endpoint.name)}/`,
    settings: endpoint.settings,
    tokens: tokens
      .filter(isLive)
      .map(tokenInfo)
      .sort((a, b) => a.createdAt - b.createdAt),
    callers: callersOf(host, endpoint, tokens),
    hasSettingsToken: settingsTokenOf(host, endpoint) !== undefined,
    consoleReplyWindow: host.replyWindow,
    runnerOnline: isRunnerOnline(endpoint),
  };
}
