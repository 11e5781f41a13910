import { randomUUID } from "node:crypto";
import type { Line, Thread } from "@/lib/a2a/calling/line";
import { guardParts } from "@/lib/a2a/guards/outbound";
import { hasEnded } from "@/lib/a2a/model/events";
import type { Part } from "@/lib/a2a/model/message";
import { withGuardMarks } from "@/lib/a2a/turn-output";
import type { Batch } from "../tasks/batch";
import { type MessageEvent, openTask, turnsIn } from "../tasks/submit";
import type { Task } from "../tasks/task";

/** The peer's side of an outbound task, stored as JSON in `calls.thread`. */
export type Progress = Thread & {
  line?: Line;
  /** The last note that was recorded. */
  note?: string;
};

/** The caller id of outbound tasks. No inbound caller has this id, so none can read them. */
export const OUTBOUND_CALLER = "agent";

type Outcome = { id: string } | { refused: string };

/** Redacts credentials before the message is stored, so the monitor shows what the peer received. */
export function outboundMessage(parts: Part[]): MessageEvent {
  const { parts: guarded, ...found } = guardParts(parts);
  const messageId = randomUUID();
  const original = { message: { messageId, parts } };
  return { type: "message", ...withGuardMarks(original, { message: { messageId, parts: guarded } }, found) };
}

export const readCall = ({ db }: Pick<Batch, "db">, id: string) =>
  db.selectFrom("calls").selectAll().where("task_id", "=", id).executeTakeFirst();

/** Stores an outbound task for `OutboundTaskWorker` to send, so an acknowledged task survives a restart. */
export function placeCall(
  batch: Batch,
  to: { endpointId: string; name: string; peer: string },
  event: MessageEvent,
  messageKey?: string,
): Promise<{ id: string }> {
  const task = openTask(
    batch,
    {
      endpointId: to.endpointId,
      caller: OUTBOUND_CALLER,
      direction: "outbound",
      peer: to.name,
      dialect: "1.0",
    },
    event,
  );
  return dispatch(batch, task, event, { peer: to.peer, thread: {}, messageKey });
}

/** Answers the task's question, or else starts the next task of its conversation. */
export async function continueCall(
  batch: Batch,
  id: string,
  event: MessageEvent,
  mostTurns: number,
  messageKey?: string,
): Promise<Outcome> {
  const [earlier, call] = [await batch.get(id), await readCall(batch, id)];
  if (!earlier || !call) return { refused: "This task has been pruned." };
  const asks = earlier.life.state === "input-required";
  if (!asks && !hasEnded(earlier.life.state))
    return { refused: "The peer is still working on this task. Wait for it, or cancel it." };
  await batch.flush();
  if ((await turnsIn(batch, earlier, earlier.contextId)) >= mostTurns)
    return { refused: `This conversation has reached its limit of ${mostTurns} messages. Start a new one.` };
  const { line, contextId, taskId }: Progress = JSON.parse(call.thread);
  const thread = asks ? { line, contextId, taskId } : { contextId };
  return dispatch(batch, asks ? earlier : openTask(batch, earlier, event), event, {
    peer: call.peer,
    thread,
    messageKey,
  });
}

/** Resends all of the task's messages as a new task. With `release`, the guard redacts nothing. */
export async function retryCall(
  batch: Batch,
  task: Task,
  messages: MessageEvent[],
  { release = false } = {},
): Promise<Outcome> {
  const call = await readCall(batch, task.id);
  if (!call) return { refused: "This task has been pruned." };
  const parts = messages.flatMap(({ message, original }) => (original?.message ?? message).parts);
  const asWritten: MessageEvent = { type: "message", message: { messageId: randomUUID(), parts } };
  const event = { ...(release ? asWritten : outboundMessage(parts)), retryOf: task.id };
  const { contextId }: Progress = JSON.parse(call.thread);
  return dispatch(batch, openTask(batch, task, event), event, { peer: call.peer, thread: { contextId } });
}

/** Makes the task due now, so that `OutboundTaskWorker` forwards a cancel promptly. */
export async function wakeCall(batch: Batch, id: string): Promise<void> {
  await batch.db
    .updateTable("calls")
    .set({ due_at: batch.now })
    .where("task_id", "=", id)
    .where("phase", "!=", "rest")
    .execute();
  batch.topics.add("calls");
}

async function dispatch(
  batch: Batch,
  task: Task,
  event: MessageEvent,
  { peer, thread, messageKey }: { peer: string; thread: Progress; messageKey?: string },
): Promise<{ id: string }> {
  batch.change(task, (change) => change.forward(event), messageKey);
  const fresh = {
    phase: "send" as const,
    thread: JSON.stringify(thread),
    polls: 0,
    due_at: batch.now,
    lease: "",
    busy_until: 0,
  };
  await batch.db
    .insertInto("calls")
    .values({ task_id: task.id, peer, ...fresh })
    .onConflict((conflict) => conflict.column("task_id").doUpdateSet(fresh))
    .execute();
  batch.topics.add("calls");
  return { id: task.id };
}
