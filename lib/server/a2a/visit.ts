import type { Dialect } from "@/lib/a2a/model/events";
import type { RouteCall } from "../route";
import type { AuditNote } from "../tasks/batch";
import type { Owner } from "../tasks/task";
import type { Guest } from "./admission";
import type { CallerLimits } from "./caller-limits";
import type { Endpoint } from "./endpoints";

/** One request to an agent's endpoint. It fills in as the request gets further, for the audit log. */
export type Visit = {
  call: RouteCall;
  endpoint: Endpoint;
  guest?: Guest;
  action: string;
  taskId?: string;
  /** Its entry was written together with what it changed. */
  audited?: boolean;
  /** It is about a task that the legacy dialect made. */
  legacyTask?: boolean;
  hermesAgent?: boolean;
  /** It needs no entry, since its caller has had many this minute. */
  routine?: boolean;
  /** What went wrong in a handler. The SDK's transports pass on only its message. */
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
