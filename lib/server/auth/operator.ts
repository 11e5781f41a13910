import { type AgentEndpoint, type EndpointStore, readEndpoint } from "../agents/endpoints";
import { type AllowlistSource, findAllowlistEntry, notAllowedMessage } from "../config/allowed-names";
import type { IncomingRequest } from "../http/request";
import { HttpError } from "../http/responses";
import type { NewAuditEntry } from "../tasks/batch";
import { type AuthorizeContext, authorize } from "./authorize";

export type OperatorContext = AuthorizeContext & EndpointStore & AllowlistSource;

/** Returns the endpoint of the agent in the URL. Throws unless the session manages that agent. */
export async function requireEndpoint(
  call: OperatorContext & { params: { name: string } },
): Promise<AgentEndpoint> {
  const { name } = call.params;
  const nameOwner = await authorize(call, name);
  if (!findAllowlistEntry(call, name)) throw new HttpError(403, notAllowedMessage(name));
  return readEndpoint(call, name, nameOwner, { toSetUp: true });
}

/** Builds an audit entry for an action by the owner, who is identified by the name's `addr`. */
export function operatorAuditEntry(
  call: IncomingRequest,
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
