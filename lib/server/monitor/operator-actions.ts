import { randomUUID } from "node:crypto";
import type { TaskStateMachine } from "@/lib/a2a/state-machine";
import { hasEnded, type StoredTaskEvent, type TaskState } from "@/lib/a2a/task/events";
import { hasUnreleasedOriginals } from "@/lib/a2a/task/originals";
import { INPUT_REQUIRED } from "@/lib/a2a/task/worker-protocol";
import type { OperatorAction } from "@/lib/api/monitor";
import type { VisibleTask } from "../auth/access-scope";
import { type AuthorizeContext, authorize } from "../auth/authorize";
import { operatorAuditEntry } from "../auth/operator";
import { HttpError } from "../http/responses";
import type { TaskBatch } from "../tasks/batch";
import { retryOutboundTask, wakeOutboundTask } from "../tasks/outbound";
import { unsealEvents } from "../tasks/sealed-fields";
import { createTask } from "../tasks/submit";
import { readTaskEvents, type StoredTask } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";

/** The id of the resulting task, or the reason why the task's state forbids the action. */
type ActionResult = { id: string } | { refused: string };

function explainRefusal(state: TaskState): string {
  if (state === "working")
    return "A runner has started on this task. Cancel it and retry, to answer it yourself.";
  return state === "input-required" ? "This task is waiting for its caller." : "This task has ended.";
}

function applyAction(machine: TaskStateMachine, action: OperatorAction): boolean {
  if (!("text" in action)) return machine.cancel("operator");
  if (action.action === "reject") {
    const reason = action.text.trim() || "The operator rejected the task.";
    return machine.answer({ type: "finish", state: "rejected", reason });
  }
  const artifacts = (action.files ?? []).map((part) => ({
    artifactId: randomUUID(),
    name: part.filename?.slice(0, 200),
    parts: [part],
  }));
  if (action.action === "answer")
    return machine.answer({ type: "finish", state: "completed", text: action.text }, artifacts);
  if (machine.record.state !== "queued") return false;
  return machine.answer(
    { type: "finish", state: "completed", text: `${INPUT_REQUIRED} ${action.text}` },
    artifacts,
  );
}

async function readUnsealedEvents(batch: TaskBatch, task: StoredTask): Promise<StoredTaskEvent[]> {
  await batch.flush();
  return unsealEvents(batch.secret, await readTaskEvents(batch.db, task.id));
}

/** Releases what the guard withheld to the caller. An outbound task is sent again, unredacted. */
async function release(batch: TaskBatch, task: StoredTask): Promise<ActionResult> {
  const events = await readUnsealedEvents(batch, task);
  if (!hasUnreleasedOriginals(events)) return { refused: "The guard has kept nothing back from this task." };
  if (!batch.change(task, (machine) => machine.release()))
    return { refused: "This task is still running. Release the original once it has ended." };
  if (task.direction === "inbound") return { id: task.id };
  const messages = events.filter((event) => event.type === "message");
  return retryOutboundTask(batch, task, messages, { release: true });
}

/** Creates a new task in the same context, with all of the caller's messages. */
async function retry(batch: TaskBatch, task: StoredTask): Promise<ActionResult> {
  const messages = (await readUnsealedEvents(batch, task)).filter((event) => event.type === "message");
  if (!hasEnded(task.record.state) || !messages[0])
    return { refused: "Only a task that has ended can be retried." };
  if (task.direction === "outbound") return retryOutboundTask(batch, task, messages);
  const next = createTask(batch, task, messages[0]);
  for (const { seq: _, at: __, ...event } of messages)
    batch.change(next, (machine) => machine.receive({ ...event, retryOf: task.id }, { waits: false }));
  return { id: next.id };
}

async function runAction(batch: TaskBatch, task: StoredTask, action: OperatorAction): Promise<ActionResult> {
  if (action.action === "retry") return retry(batch, task);
  if (action.action === "release") return release(batch, task);
  return batch.change(task, (machine) => applyAction(machine, action))
    ? { id: task.id }
    : { refused: explainRefusal(task.record.state) };
}

function describeOutcome({ id, record: { state } }: StoredTask, before: TaskState, resultId: string): string {
  if (resultId !== id) return `The new task is ${resultId}.`;
  return state === before ? "" : `State: ${before} → ${state}.`;
}

export async function performOperatorAction(
  call: AuthorizeContext & { taskLog: TaskLog },
  { task: { id }, scope }: VisibleTask,
  action: OperatorAction,
): Promise<ActionResult> {
  if (scope.shared && action.action !== "cancel")
    throw new HttpError(403, "A demo agent's task can only be cancelled.");
  if (action.action === "release") await authorize(call, scope.endpoint.name, { live: true });
  return call.taskLog.write(async (batch) => {
    const task = await batch.get(id);
    if (!task) return { refused: "This task has been pruned." };
    const outbound = task.direction === "outbound";
    if (outbound && "text" in action) return { refused: "Only its peer can answer an outbound task." };
    if (outbound && action.action === "cancel" && !hasEnded(task.record.state))
      await wakeOutboundTask(batch, id);
    const before = task.record.state;
    const result = await runAction(batch, task, action);
    batch.audit(
      operatorAuditEntry(call, scope.endpoint, action.action, {
        task_id: id,
        ...(scope.shared && { caller: scope.addresses[0] }),
        ...("refused" in result
          ? { outcome: "refused", detail: result.refused }
          : { detail: describeOutcome(task, before, result.id) }),
      }),
    );
    return result;
  });
}
