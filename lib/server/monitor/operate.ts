import "server-only";
import type { Change } from "@/lib/a2a/life";
import { hasEnded, type TaskEvent, type TaskState } from "@/lib/a2a/model/events";
import type { OperatorAction } from "@/lib/a2a/model/monitor";
import { hasUnreleased } from "@/lib/a2a/model/originals";
import { INPUT_REQUIRED } from "@/lib/a2a/model/work";
import { assertMayGrant, operatorNote } from "../a2a/manage";
import { retryCall, wakeCall } from "../peers/calls";
import { HttpError, type RouteCall } from "../route";
import type { Batch } from "../tasks/batch";
import { unsealEvents } from "../tasks/sealed-fields";
import { openTask } from "../tasks/submit";
import { readEvents, type Task } from "../tasks/task";
import type { Sight } from "./sight";

/** The id of the resulting task, or the reason why the task's state forbids the action. */
type Done = { id: string } | { refused: string };

function whyNot(state: TaskState): string {
  if (state === "working")
    return "A runner has started on this task. Cancel it and retry, to answer it yourself.";
  return state === "input-required" ? "This task is waiting for its caller." : "This task has ended.";
}

function act(change: Change, action: OperatorAction): boolean {
  if (!("text" in action)) return change.cancel("operator");
  if (action.action === "reject")
    return change.answer({
      type: "finish",
      state: "rejected",
      reason: action.text.trim() || "The operator rejected the task.",
    });
  if (action.action === "answer")
    return change.answer({ type: "finish", state: "completed", text: action.text });
  return (
    change.life.state === "queued" &&
    change.answer({ type: "finish", state: "completed", text: `${INPUT_REQUIRED} ${action.text}` })
  );
}

async function readOwnersEvents(batch: Batch, task: Task): Promise<TaskEvent[]> {
  await batch.flush();
  return unsealEvents(batch.secret, await readEvents(batch.db, task.id));
}

/** Releases what the guard withheld to the caller. An outbound task is sent again, unredacted. */
async function release(batch: Batch, task: Task): Promise<Done> {
  const events = await readOwnersEvents(batch, task);
  if (!hasUnreleased(events)) return { refused: "The guard has kept nothing back from this task." };
  if (!batch.change(task, (change) => change.release()))
    return { refused: "This task is still running. Release the original once it has ended." };
  if (task.direction === "inbound") return { id: task.id };
  const messages = events.filter((event) => event.type === "message");
  return retryCall(batch, task, messages, { release: true });
}

/** Creates a new task in the same context, with all of the caller's messages. */
async function retry(batch: Batch, task: Task): Promise<Done> {
  const messages = (await readOwnersEvents(batch, task)).filter((event) => event.type === "message");
  if (!hasEnded(task.life.state) || !messages[0])
    return { refused: "Only a task that has ended can be retried." };
  if (task.direction === "outbound") return retryCall(batch, task, messages);
  const next = openTask(batch, task, messages[0]);
  for (const { seq: _, at: __, ...event } of messages)
    batch.change(next, (change) => change.receive({ ...event, retryOf: task.id }, { waits: false }));
  return { id: next.id };
}

async function carryOut(batch: Batch, task: Task, action: OperatorAction): Promise<Done> {
  if (action.action === "retry") return retry(batch, task);
  if (action.action === "release") return release(batch, task);
  return batch.change(task, (change) => act(change, action))
    ? { id: task.id }
    : { refused: whyNot(task.life.state) };
}

function describeOutcome({ id, life: { state } }: Task, before: TaskState, resultId: string): string {
  if (resultId !== id) return `The new task is ${resultId}.`;
  return state === before ? "" : `State: ${before} → ${state}.`;
}

export async function operate(
  call: RouteCall,
  { task: { id }, sight }: { task: Task; sight: Sight },
  action: OperatorAction,
): Promise<Done> {
  if (sight.shared && action.action !== "cancel")
    throw new HttpError(403, "A demo agent's task can only be cancelled.");
  if (action.action === "release") assertMayGrant(call);
  return call.host.log.write(async (batch) => {
    const task = await batch.get(id);
    if (!task) return { refused: "This task has been pruned." };
    const outbound = task.direction === "outbound";
    if (outbound && "text" in action) return { refused: "Only its peer can answer an outbound task." };
    if (outbound && action.action === "cancel" && !hasEnded(task.life.state)) await wakeCall(batch, id);
    const before = task.life.state;
    const done = await carryOut(batch, task, action);
    batch.audit(
      operatorNote(call, sight.endpoint, action.action, {
        task_id: id,
        ...(sight.shared && { caller: sight.addresses[0] }),
        ...("refused" in done
          ? { outcome: "refused", detail: done.refused }
          : { detail: describeOutcome(task, before, done.id) }),
      }),
    );
    return done;
  });
}
