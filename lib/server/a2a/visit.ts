import type { Dialect } from "@/lib/a2a/model/events";
import type { RouteCall } from "../route";
import type { AuditNote } from "../tasks/batch";
import type { Owner } from "../tasks/task";
import type { Guest } from "./admission";
import type { CallerLimits } from "./caller-limits";
import type { Endpoint } from "./endpoints";

/** One request to an agent's endpoint. Fields are set as the request proceeds, for the audit log. */
export type Visit = {
  call: RouteCall;
  endpoint: Endpoint;
  guest?: Guest;
  action: string;
  taskId?: string;
  /** The audit entry was already written, in the same transaction as the change. */
  audited?: boolean;
  /** The request concerns a task that was created in the legacy dialect. */
  legacyTask?: boolean;
  hermesAgent?: boolean;
  /** The request is not audited, because its caller has made many reads this minute. */
  routine?: boolean;
  /** The original error from the handler. The SDK's transports pass on only its message. */
  failure?: unknown;
};

export type Admitted = Visit & { guest: Guest; dialect: Dialect; limits: CallerLimits };

export const ownerOf = ({ endpoint, guest }: Admitted): Owner => ({
  endpointId: endpoint.id,
  caller: guest.caller,
});

export function auditNote(
  { call, endpoint, guest, action, taskId }: Visit,
  outcome: AuditNote["outcome"],
  detail = "",
): AuditNote {
  return {
    endpoint_id: endpoint.id,
    caller: guest?.caller ?? "",
    actor: guest?.label ?? "unknown",
    address: call.caller.address,
    action,
    outcome,
    task_id: taskId ?? null,
    detail,
  };
}
