import "server-only";
import { type EndpointView, endpointPath } from "@/lib/a2a/endpoint";
import { ChainUnavailableError } from "@/lib/network/rpc/chain-unavailable-error";
import { nameField } from "@/lib/protocol/fields";
import { type AgentEndpoint, isRunnerOnline, readEndpoint } from "../agents/endpoints";
import { isTokenActive, readAllTokens, toTokenInfo } from "../agents/tokens";
import type { NameOwner } from "../chain/name-owners";
import { findAllowlistEntry, notAllowedMessage } from "../config/allowed-names";
import { HttpError, parseInput, type RouteCall } from "../http/route";
import type { NewAuditEntry } from "../tasks/batch";
import { getAllowedCallers, getSettingsToken } from "./callers";
import { requireSession } from "./sessions";

/** Returns the name's owner if its `addr` is in `addresses`. A cached mismatch is rechecked on the chain. */
export async function findManagedOwner(
  { services }: RouteCall,
  addresses: string[],
  name: string,
): Promise<NameOwner | undefined> {
  const cached = await services.lookUpOwner(name);
  const nameOwner = addresses.includes(cached.address ?? "")
    ? cached
    : await services.lookUpOwner(name, { fresh: true });
  return addresses.includes(nameOwner.address ?? "") ? nameOwner : undefined;
}

/** Returns the endpoint of the agent in the URL. Throws unless the session manages that agent. */
export async function requireEndpoint(call: RouteCall): Promise<AgentEndpoint> {
  const name = parseInput(nameField, call.params.name);
  const nameOwner = await findManagedOwner(call, await requireSession(call), name);
  if (!nameOwner) throw new HttpError(401, `Sign in with the address that ${name} points to.`);
  if (!findAllowlistEntry(call, name)) throw new HttpError(403, notAllowedMessage(name));
  return readEndpoint(call.services, name, nameOwner, { toSetUp: true });
}

/** In a chain outage the owner is only the last known one, who may revoke access but not grant it. */
export function assertCanGrantAccess({ chainOutage }: RouteCall): void {
  if (chainOutage.isDown) throw new ChainUnavailableError();
}

/** Builds an audit entry for an action by the owner, who is identified by the name's `addr`. */
export function operatorAuditEntry(
  call: RouteCall,
  endpoint: AgentEndpoint,
  action: string,
  overrides: Partial<NewAuditEntry> = {},
): NewAuditEntry {
  return {
    endpoint_id: endpoint.id,
    caller: endpoint.address ?? "",
    actor: "operator",
    address: call.client.address,
    action,
    outcome: "ok",
    task_id: null,
    detail: "",
    ...overrides,
  };
}

export async function loadEndpointView(
  { services, client }: RouteCall,
  endpoint: AgentEndpoint,
): Promise<EndpointView> {
  const tokens = await readAllTokens(services.log.db, endpoint.id);
  return {
    url: `${client.origin}${endpointPath(endpoint.name)}/`,
    settings: endpoint.settings,
    tokens: tokens
      .filter(isTokenActive)
      .map(toTokenInfo)
      .sort((a, b) => a.createdAt - b.createdAt),
    callers: getAllowedCallers(services, endpoint, tokens),
    hasSettingsToken: getSettingsToken(services, endpoint) !== undefined,
    consoleReplyWindow: services.replyWindow,
    runnerOnline: isRunnerOnline(endpoint),
  };
}
