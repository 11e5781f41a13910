import { createHash } from "node:crypto";
import { v7 as uuid } from "uuid";
import { newLife } from "@/lib/a2a/life";
import type { EndpointSettings } from "@/lib/a2a/model/endpoint";
import { type Dialect, type Happening, hasEnded, isSettled } from "@/lib/a2a/model/events";
import { previewOf } from "@/lib/a2a/model/message";
import type { Batch } from "./batch";
import { findResumed } from "./resume";
import { checkQuota, type QuotaRefusal } from "./storage-quota";
import { newestInContext, type Owner, owns, readEvents, readTask, type Task, tasksOf } from "./task";

export type MessageEvent = Extract<Happening, { type: "message" }>;

export type Submission = Owner & {
  dialect: Dialect;
  taskId?: string;
  contextId?: string;
  event: MessageEvent;
  /** The caller is waiting for the answer. */
  waits: boolean;
  trusted?: boolean;
  /** The caller cannot fetch a task by id, so its message may be only a status query. */
  mayResume?: boolean;
  /** The disk space that all of the caller's tasks may use. */
  maxBytes?: number;
  rules: Pick<EndpointSettings, "deduplicate" | "turnsPerContext">;
};

export type Refusal =
  "unknown task" | "unknown context" | "wrong context" | "ended" | "too many turns" | QuotaRefusal;

export type Submitted = { task: Task; is: "new" | "continued" | "repeated" } | { refused: Refusal };

/** A generated context id is this prefix plus its first task's id, which identifies the owner. */
const OUR_CONTEXT = "ctx-";

export const opensContext = ({ id, contextId }: Task): boolean => contextId === OUR_CONTEXT + id;

/** The idempotency key that is stored with a message, to detect a repeat. */
export const messageKeyOf = (identity: unknown[]): string =>
  createHash("sha256").update(JSON.stringify(identity)).digest("base64url").slice(0, 32);

const messageKey = ({ endpointId, caller, taskId, contextId, event: { message } }: Submission): string =>
  messageKeyOf([endpointId, caller, taskId, contextId, message.messageId, message.parts]);

/** Accepts a caller's message as a new task, as the next turn of a task, or as a duplicate. */
export async function submit(batch: Batch, submission: Submission): Promise<Submitted> {
  const { event, waits, rules, dialect } = submission;
  const key = rules.deduplicate && dialect !== "legacy" ? messageKey(submission) : undefined;
  const repeated =
    (key && (await taskOfMessage(batch, key))) ||
    (submission.mayResume && (await findResumed(batch, submission)));
  if (repeated) return { task: repeated, is: "repeated" };

  const place = await findPlace(batch, submission);
  if ("refused" in place || "is" in place) return place;
  const { contextId, continued } = place;
  if (contextId && (await turnsIn(batch, submission, contextId)) >= rules.turnsPerContext)
    return { refused: "too many turns" };
  const overQuota = await checkQuota(batch, submission, submission.maxBytes);
  if (overQuota) return { refused: overQuota };

  const task = continued ?? openTask(batch, { ...submission, contextId }, event);
  task.flagged ||= event.findings !== undefined;
  batch.change(task, (change) => change.receive(event, { waits }), key);
  return { task, is: continued ? "continued" : "new" };
}

export function openTask(
  batch: Batch,
  {
    endpointId,
    caller,
    dialect,
    contextId,
    trusted = false,
    direction = "inbound",
    peer = "",
  }: Owner & Pick<Task, "dialect"> & Partial<Pick<Task, "contextId" | "trusted" | "direction" | "peer">>,
  { message, findings }: MessageEvent,
): Task {
  const id = uuid();
  const task: Task = {
    id,
    endpointId,
    caller,
    direction,
    peer,
    dialect,
    contextId: contextId ?? OUR_CONTEXT + id,
    preview: previewOf(message.parts),
    createdAt: batch.now,
    flagged: findings !== undefined,
    outlasted: false,
    hasWebhooks: false,
    trusted,
    bytes: 0,
    life: newLife(batch.now),
  };
  batch.add(task);
  return task;
}

export async function taskOfMessage(batch: Batch, key: string): Promise<Task | undefined> {
  const stored = () =>
    batch.db.selectFrom("task_events").select("task_id").where("message_key", "=", key).executeTakeFirst();
  const id = batch.messages.get(key) ?? (await stored())?.task_id;
  return id === undefined ? undefined : batch.get(id);
}

async function findPlace(
  batch: Batch,
  submission: Submission,
): Promise<{ contextId?: string; continued?: Task } | Submitted> {
  const { taskId, contextId, dialect } = submission;
  if (!taskId && !contextId) return {};
  await batch.flush();
  if (taskId) {
    const task = await batch.get(taskId);
    if (!task || !owns(submission, task)) return { refused: "unknown task" };
    if (contextId && contextId !== task.contextId) return { refused: "wrong context" };
    return hasEnded(task.life.state) ? { refused: "ended" } : { contextId: task.contextId, continued: task };
  }
  const found = contextId && (await newestInContext(batch.db, submission, contextId));
  const newest = found ? await batch.get(found.id) : undefined;
  if (!newest) {
    const first =
      contextId?.startsWith(OUR_CONTEXT) && (await readTask(batch.db, contextId.slice(OUR_CONTEXT.length)));
    return first && !owns(submission, first) ? { refused: "unknown context" } : { contextId };
  }
  if (dialect === "legacy" && (await isLegacyRetry(batch, newest, submission)))
    return { task: newest, is: "repeated" };
  // Some clients answer a question with only a context id and no task id.
  const [continued] = await batch.find((query) =>
    query
      .where("context_id", "=", newest.contextId)
      .where("endpoint_id", "=", newest.endpointId)
      .where("caller", "=", newest.caller)
      .where("state", "=", "input-required")
      .orderBy("id", "desc")
      .limit(1),
  );
  return { contextId, continued };
}

/** A legacy message has no id, so the same text counts as a retry while its task has not settled. */
async function isLegacyRetry({ db }: Batch, task: Task, { event, rules }: Submission): Promise<boolean> {
  if (!rules.deduplicate || isSettled(task.life.state)) return false;
  const last = (await readEvents(db, task.id)).findLast((earlier) => earlier.type === "message");
  return JSON.stringify(last?.message.parts) === JSON.stringify(event.message.parts);
}

export async function turnsIn({ db }: Batch, owner: Owner, contextId: string): Promise<number> {
  const row = await tasksOf(db, owner)
    .select(({ fn }) => fn.sum<number | null>("turns").as("turns"))
    .where("context_id", "=", contextId)
    .executeTakeFirst();
  return row?.turns ?? 0;
}
