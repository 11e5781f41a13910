import * as z from "zod";
import { operatorActionSchema, type TaskDetail } from "@/lib/a2a/model/monitor";
import { isRunnerOnline } from "@/lib/server/a2a/endpoints";
import { callerLabels } from "@/lib/server/a2a/tokens";
import { operate } from "@/lib/server/monitor/operate";
import { requireTask } from "@/lib/server/monitor/sight";
import { readDeliveries, summaryOf } from "@/lib/server/monitor/tasks";
import { HttpError, parseInput, parseQuery, readJson, route } from "@/lib/server/route";
import { unsealEvents } from "@/lib/server/tasks/sealed-fields";
import { readEvents } from "@/lib/server/tasks/task";

const querySchema = z.object({ after: z.coerce.number().pipe(z.int32().min(0)).default(0) });

export const GET = route(async (call): Promise<TaskDetail> => {
  const { db } = call;
  const {
    task,
    sight: { endpoint, shared },
  } = await requireTask(call);
  const labelOf = await callerLabels(db, [endpoint.id]);
  const events = await readEvents(db, task.id, parseQuery(querySchema, call.request).after);
  return {
    task: summaryOf(task, endpoint.name, labelOf(task.caller)),
    // Only the owner may read the sealed fields.
    events: shared ? events : unsealEvents(call.secret, events),
    deliveries: await readDeliveries(db, call.secret, task),
    own: !shared,
    runnerOnline: isRunnerOnline(endpoint),
  };
});

export const POST = route(async (call) => {
  const seen = await requireTask(call);
  const done = await operate(call, seen, parseInput(operatorActionSchema, await readJson(call.request)));
  if ("refused" in done) throw new HttpError(409, done.refused);
  return done;
});
