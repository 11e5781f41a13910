import type { Dialect } from "@/lib/a2a/task/events";
import type { AgentEndpoint } from "../agents/endpoints";
import type { Principal } from "../auth/callers";
import type { RouteContext } from "../context";
import type { NewAuditEntry } from "../tasks/batch";
import type { TaskScope } from "../tasks/task";
import type { CallerLimits } from "./caller-limits";

/** One request to an agent's endpoint. Fields are set as the request proceeds, for the audit log. */
export type A2aRequestContext = {
  call: RouteContext;
  endpoint: AgentEndpoint;
  principal?: Principal;
  action: string;
  taskId?: string;
  /** The audit entry was already written, in the same transaction as the change. */
  audited?: boolean;
  /** The request concerns a task that was created in the legacy dialect. */
  legacyTask?: boolean;
  hermesAgent?: boolean;
  /** The request is not audited, because its caller has made many reads this minute. */
  skipAudit?: boolean;
  /** The original error from the handler. The SDK's transports pass on only its message. */
  failure?: unknown;
};

export type AuthenticatedContext = A2aRequestContext & {
  principal: Principal;
  dialect: Dialect;
  limits: CallerLimits;
};

export const getTaskScope = ({ endpoint, principal }: AuthenticatedContext): TaskScope => ({
  endpointId: endpoint.id,
  caller: principal.caller,
});

export function callerAuditEntry(
  { call, endpoint, principal, action, taskId }: A2aRequestContext,
  outcome: NewAuditEntry["outcome"],
  detail = "",
): NewAuditEntry {
  return {
    endpoint_id: endpoint.id,
    caller: principal?.caller ?? "",
    actor: principal?.label ?? "unknown",
    address: call.client.address,
    action,
    outcome,
    task_id: taskId ?? null,
    detail,
  };
}
