import { auditApi, tasksApi } from "@/lib/api/monitor";
import { findAccessScopes, findVisibleTask, requireTask } from "../auth/access-scope";
import { requireSession } from "../auth/sessions";
import { HttpError } from "../http/responses";
import { exportAudit, readAuditPage } from "../monitor/audit";
import { performOperatorAction } from "../monitor/operator-actions";
import {
  readAgentTaskCounts,
  readTaskActivity,
  readTaskCounts,
  readTaskDetail,
  readTaskPage,
  readUnfinishedTaskIds,
} from "../monitor/task-queries";
import { handle } from "./handler";

export const listTasksRoute = handle(tasksApi.list, requireSession, async (call, addresses) =>
  readTaskPage(call.db, await findAccessScopes(call, addresses), call.query),
);

export const taskCountsRoute = handle(tasksApi.counts, requireSession, async (call, addresses) =>
  readTaskCounts(
    call.db,
    await findAccessScopes(call, addresses),
    call.query,
    call.settings.A2A_REPLY_WINDOW,
  ),
);

export const taskActivityRoute = handle(tasksApi.activity, requireSession, async (call, addresses) =>
  readTaskActivity(call.db, await findAccessScopes(call, addresses), call.query),
);

export const unfinishedTasksRoute = handle(tasksApi.unfinished, requireSession, async (call, addresses) =>
  readUnfinishedTaskIds(call.db, await findAccessScopes(call, addresses), call.query),
);

export const countsByAgentRoute = handle(tasksApi.countsByAgent, requireSession, async (call, addresses) =>
  readAgentTaskCounts(call.db, await findAccessScopes(call, addresses), call.settings.A2A_REPLY_WINDOW),
);

export const readTaskRoute = handle(tasksApi.read, requireTask, (call, visible) =>
  readTaskDetail(call, visible, call.query.after),
);

export const taskActionRoute = handle(tasksApi.act, requireTask, async (call, visible) => {
  const result = await performOperatorAction(call, visible, call.body);
  if ("refused" in result) throw new HttpError(409, result.refused);
  return result;
});

export const cancelTasksRoute = handle(tasksApi.cancel, requireSession, async (call, addresses) => {
  const found = await Promise.all(
    [...new Set(call.body.ids)].map((id) => findVisibleTask(call, addresses, id)),
  );
  const outcomes = await Promise.all(
    found.flatMap((visible) => (visible ? performOperatorAction(call, visible, { action: "cancel" }) : [])),
  );
  return { canceled: outcomes.flatMap((result) => ("id" in result ? result.id : [])) };
});

export const listAuditRoute = handle(auditApi.list, requireSession, async (call, addresses) =>
  readAuditPage(call.db, await findAccessScopes(call, addresses), call.query),
);

export const exportAuditRoute = handle(auditApi.export, requireSession, async (call, addresses) => {
  const lines = exportAudit(call.db, await findAccessScopes(call, addresses), call.query);
  return new Response(lines, {
    headers: { "content-type": "application/jsonl", "cache-control": "no-store" },
  });
});
