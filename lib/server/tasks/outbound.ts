import { createHmac, randomUUID } from "node:crypto";
import { guardParts } from "@/lib/a2a/guards/outbound";
import { withGuardMarks } from "@/lib/a2a/guards/turn-output";
import type { PeerEndpoint, PeerThread } from "@/lib/a2a/outbound/peer-endpoint";
import { hasEnded } from "@/lib/a2a/task/events";
import type { Part } from "@/lib/a2a/task/message";
import { NO_LEASE } from "../db/tables";
import type { TaskBatch } from "./batch";
import { countContextTurns, createTask } from "./submit";
import type { StoredTask, TaskMessageEvent } from "./task";

/** The peer's side of an outbound task, stored as JSON in `calls.thread`. */
export type OutboundProgress = PeerThread & {
  line?: PeerEndpoint;
  /** The last note that was recorded. */
  note?: string;
};

/** The caller id of outbound tasks. No inbound caller has this id, so none can read them. */
export const OUTBOUND_CALLER = "agent";

export const senderKeyOf = (secret: string, endpointId: string): Buffer =>
  createHmac("sha256", secret).update(`sender ${endpointId}`).digest();

type Outcome = { id: string } | { refused: string };

/** Redacts credentials before the message is stored, so the monitor shows what the peer received. */
export function createOutboundMessage(parts: Part[]): TaskMessageEvent {
  const { parts: guarded, ...found } = guardParts(parts);
  const messageId = randomUUID();
  const original = { message: { messageId, parts } };
  return { type: "message", ...withGuardMarks(original, { message: { messageId, parts: guarded } }, found) };
}

export const readOutboundCall = ({ db }: Pick<TaskBatch, "db">, id: string) =>
  db.selectFrom("calls").selectAll().where("task_id", "=", id).executeTakeFirst();

/** Stores an outbound task for the outbound worker to send, so an acknowledged task survives a restart. */
export function startOutboundTask(
  batch: TaskBatch,
  { endpointId, name, peer }: { endpointId: string; name: string; peer: string },
  event: TaskMessageEvent,
  messageKey?: string,
): Promise<{ id: string }> {
  const owner = { endpointId, caller: OUTBOUND_CALLER };
  const task = createTask(batch, { ...owner, direction: "outbound", peer: name, dialect: "1.0" }, event);
  return queueSend(batch, task, event, { peer, thread: {}, messageKey });
}

/** Answers the task's question, or else starts the next task of its conversation. */
export async function continueOutboundTask(
  batch: TaskBatch,
  id: string,
  event: TaskMessageEvent,
  maxTurns: number,
  messageKey?: string,
): Promise<Outcome> {
  const [earlier, call] = [await batch.get(id), await readOutboundCall(batch, id)];
  if (!earlier || !call) return { refused: "This task has been pruned." };
  const awaitsInput = earlier.record.state === "input-required";
  if (!awaitsInput && !hasEnded(earlier.record.state))
    return { refused: "The peer is still working on this task. Wait for it, or cancel it." };
  await batch.flush();
  if ((await countContextTurns(batch.db, earlier, earlier.contextId)) >= maxTurns)
    return { refused: `This conversation has reached its limit of ${maxTurns} messages. Start a new one.` };
  const { line, contextId, taskId }: OutboundProgress = JSON.parse(call.thread);
  const thread = awaitsInput ? { line, contextId, taskId } : { contextId };
  const task = awaitsInput ? earlier : createTask(batch, earlier, event);
  return queueSend(batch, task, event, { peer: call.peer, thread, messageKey });
}

/** Resends all of the task's messages as a new task. With `release`, the guard redacts nothing. */
export async function retryOutboundTask(
  batch: TaskBatch,
  task: StoredTask,
  messages: TaskMessageEvent[],
  { release = false } = {},
): Promise<Outcome> {
  const call = await readOutboundCall(batch, task.id);
  if (!call) return { refused: "This task has been pruned." };
  const parts = messages.flatMap(({ message, original }) => (original?.message ?? message).parts);
  const asWritten: TaskMessageEvent = { type: "message", message: { messageId: randomUUID(), parts } };
  const event = { ...(release ? asWritten : createOutboundMessage(parts)), retryOf: task.id };
  const { contextId }: OutboundProgress = JSON.parse(call.thread);
  return queueSend(batch, createTask(batch, task, event), event, { peer: call.peer, thread: { contextId } });
}

/** Makes the task due now, so that the outbound worker forwards a cancel promptly. */
export async function wakeOutboundTask(batch: TaskBatch, id: string): Promise<void> {
  await batch.db
    .updateTable("calls")
    .set({ due_at: batch.now })
    .where("task_id", "=", id)
    .where("phase", "!=", "rest")
    .execute();
  batch.topics.add("calls");
}

async function queueSend(
  batch: TaskBatch,
  task: StoredTask,
  event: TaskMessageEvent,
  { peer, thread, messageKey }: { peer: string; thread: OutboundProgress; messageKey?: string },
): Promise<{ id: string }> {
  batch.change(task, (machine) => machine.forward(event), messageKey);
  const fresh = { phase: "send" as const, thread: JSON.stringify(thread), polls: 0, due_at: batch.now };
  await batch.db
    .insertInto("calls")
    .values({ task_id: task.id, peer, ...fresh, ...NO_LEASE })
    .onConflict((conflict) => conflict.column("task_id").doUpdateSet({ ...fresh, ...NO_LEASE }))
    .execute();
  batch.topics.add("calls");
  return { id: task.id };
}
