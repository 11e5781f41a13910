import { auditApi, type TaskFilter, tasksApi } from "@/lib/api/monitor";
import { findAccessScopes, findVisibleTask, requireTask } from "../auth/access-scope";
import { requireSession } from "../auth/sessions";
import type { RouteContext } from "../context";
import { HttpError } from "../http/responses";
import { exportAudit, readAuditPage } from "../monitor/audit";
import { performOperatorAction } from "../monitor/operator-actions";
import { TaskSelection } from "../monitor/selection";
import {
  readAgentTaskCounts,
  readTaskActivity,
  readTaskCounts,
  readTaskDetail,
  readTaskPage,
} from "../monitor/task-queries";
import { handle } from "./handler";

type FilteredCall = RouteContext & { query: TaskFilter & { agent: string[] } };

const selectTasks = async (call: FilteredCall, addresses: string[]): Promise<TaskSelection> =>
  TaskSelection.open(call.db, await findAccessScopes(call, addresses), call.query);

export const listTasksRoute = handle(tasksApi.list, requireSession, (call, addresses) =>
  selectTasks(call, addresses).then(readTaskPage),
);

export const taskCountsRoute = handle(tasksApi.counts, requireSession, async (call, addresses) => {
  const scopes = await findAccessScopes(call, addresses);
  return readTaskCounts(call.db, scopes, call.query, call.settings.A2A_REPLY_WINDOW);
});

export const taskActivityRoute = handle(tasksApi.activity, requireSession, (call, addresses) =>
  selectTasks(call, addresses).then(readTaskActivity),
);

export const unfinishedTasksRoute = handle(tasksApi.unfinished, requireSession, async (call, addresses) => {
  const selection = await selectTasks(call, addresses);
  return { ids: await selection.unfinished(), ...selection.indexStatus };
});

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
  const ids = [...new Set(call.body.ids)];
  const found = await Promise.all(ids.map((id) => findVisibleTask(call, addresses, id)));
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
  const headers = { "content-type": "application/jsonl", "cache-control": "no-store" };
  return new Response(lines, { headers });
});
