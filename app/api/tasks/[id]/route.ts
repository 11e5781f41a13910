import * as z from "zod";
import { type TaskDetail, tasksApi } from "@/lib/api/monitor";
import { isRunnerOnline } from "@/lib/server/agents/endpoints";
import { loadCallerLabels } from "@/lib/server/agents/tokens";
import { requireTask } from "@/lib/server/auth/access-scope";
import { HttpError, parseInput, parseQuery, readJsonRequest, route } from "@/lib/server/http/route";
import { performOperatorAction } from "@/lib/server/monitor/operator-actions";
import { readWebhookDeliveries, toTaskSummary } from "@/lib/server/monitor/task-queries";
import { unsealEvents } from "@/lib/server/tasks/sealed-fields";
import { readTaskEvents } from "@/lib/server/tasks/task";

const querySchema = z.object({ after: z.coerce.number().pipe(z.int32().min(0)).default(0) });

export const GET = route(async (call): Promise<TaskDetail> => {
  const { db } = call;
  const {
    task,
    scope: { endpoint, shared },
  } = await requireTask(call);
  const labelOf = await loadCallerLabels(db, [endpoint.id]);
  const events = await readTaskEvents(db, task.id, parseQuery(querySchema, call.request).after);
  return {
    task: toTaskSummary(task, endpoint.name, labelOf(task.caller)),
    // Only the owner may read the sealed fields.
    events: shared ? events : unsealEvents(call.secret, events),
    deliveries: await readWebhookDeliveries(db, call.secret, task),
    own: !shared,
    runnerOnline: isRunnerOnline(endpoint),
  };
});

export const POST = route(async (call) => {
  const visible = await requireTask(call);
  const result = await performOperatorAction(
    call,
    visible,
    parseInput(tasksApi.act.body, await readJsonRequest(call.request)),
  );
  if ("refused" in result) throw new HttpError(409, result.refused);
  return result;
});
