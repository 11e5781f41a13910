import { createHash } from "node:crypto";
import { v7 as uuid } from "uuid";
import type { EndpointSettings } from "@/lib/a2a/endpoint";
import { createTaskRecord } from "@/lib/a2a/state-machine";
import { type Dialect, hasEnded, isSettled } from "@/lib/a2a/task/events";
import { previewOf } from "@/lib/a2a/task/message";
import type { Database } from "../db/database";
import { preparedQuery } from "../db/prepared";
import type { TaskBatch } from "./batch";
import { findTaskAskedAbout, repeatsLastMessage } from "./resume";
import {
  ownsTask,
  readNewestInContext,
  readTask,
  readTaskEvents,
  type StoredTask,
  selectOwnedTasks,
  type TaskMessageEvent,
  type TaskScope,
} from "./task";

export type MessageSubmission = TaskScope & {
  dialect: Dialect;
  taskId?: string;
  contextId?: string;
  event: TaskMessageEvent;
  /** The caller is waiting for the answer. */
  waits: boolean;
  trusted?: boolean;
  /** The caller cannot fetch a task by id, so its message may be only a status query. */
  mayResume?: boolean;
  /** The disk space that all of the caller's tasks may use. */
  maxBytes?: number;
  rules: Pick<EndpointSettings, "deduplicate" | "turnsPerContext">;
};

/** The disk space that one caller's unfinished tasks may use. */
export const MAX_UNFINISHED_BYTES = 64 * 2 ** 20;

type QuotaRefusal = "too much unfinished" | "too much stored";

export type SubmitRefusal =
  "unknown task" | "unknown context" | "wrong context" | "ended" | "too many turns" | QuotaRefusal;

export type SubmitResult =
  { task: StoredTask; is: "new" | "continued" | "repeated" } | { refused: SubmitRefusal };

/** A generated context id is this prefix plus its first task's id, which identifies the owner. */
const GENERATED_CONTEXT_PREFIX = "ctx-";

export const isFirstInContext = ({ id, contextId }: StoredTask): boolean =>
  contextId === GENERATED_CONTEXT_PREFIX + id;

/** The idempotency key that is stored with a message, to detect a repeat. */
export const hashMessageKey = (identity: unknown[]): string =>
  createHash("sha256").update(JSON.stringify(identity)).digest("base64url").slice(0, 32);

/** Accepts a caller's message as a new task, as the next turn of a task, or as a duplicate. */
export async function submitMessage(batch: TaskBatch, submission: MessageSubmission): Promise<SubmitResult> {
  const { endpointId, caller, taskId, event, waits, rules, dialect, mayResume } = submission;
  const { messageId, parts } = event.message;
  const identity = [endpointId, caller, taskId, submission.contextId, messageId, parts];
  const key = rules.deduplicate && dialect !== "legacy" ? hashMessageKey(identity) : undefined;
  const comparedContext = rules.deduplicate ? submission.contextId : undefined;
  const repeated =
    (key && (await findTaskByMessageKey(batch, key))) ||
    (mayResume && (await findTaskAskedAbout(batch, submission, parts, comparedContext)));
  if (repeated) return { task: repeated, is: "repeated" };

  const target = await findTarget(batch, submission);
  if ("refused" in target || "is" in target) return target;
  const { contextId, continued } = target;
  if (contextId && (await countContextTurns(batch.db, submission, contextId)) >= rules.turnsPerContext)
    return { refused: "too many turns" };
  const overQuota = await checkStorageQuota(batch, submission);
  if (overQuota) return { refused: overQuota };

  const task = continued ?? createTask(batch, { ...submission, contextId }, event);
  task.flagged ||= event.findings !== undefined;
  batch.change(task, (machine) => machine.receive(event, { waits }), key);
  return { task, is: continued ? "continued" : "new" };
}

/** A caller at a limit cannot send more messages. Workers' output is always accepted. */
async function checkStorageQuota(batch: TaskBatch, submission: MessageSubmission) {
  let [stored, unfinished] = [0, 0];
  for (const { state, bytes } of await batch.bytesByState(submission)) {
    stored += bytes;
    if (!hasEnded(state)) unfinished += bytes;
  }
  if (stored >= (submission.maxBytes ?? Infinity)) return "too much stored";
  return unfinished >= MAX_UNFINISHED_BYTES ? "too much unfinished" : undefined;
}

type NewTask = Pick<StoredTask, keyof TaskScope | "dialect"> &
  Partial<Pick<StoredTask, "contextId" | "trusted" | "direction" | "peer">>;

export function createTask(
  batch: TaskBatch,
  { endpointId, caller, dialect, contextId, trusted = false, direction = "inbound", peer = "" }: NewTask,
  { message, findings }: TaskMessageEvent,
): StoredTask {
  const id = uuid();
  const task: StoredTask = {
    id,
    endpointId,
    caller,
    direction,
    peer,
    dialect,
    contextId: contextId ?? GENERATED_CONTEXT_PREFIX + id,
    preview: previewOf(message.parts),
    createdAt: batch.now,
    flagged: findings !== undefined,
    outlasted: false,
    hasWebhooks: false,
    trusted,
    bytes: 0,
    record: createTaskRecord(batch.now),
  };
  batch.add(task);
  return task;
}

const selectByMessageKey = preparedQuery((db, key: string) =>
  db.selectFrom("task_events").select("task_id").where("message_key", "=", key),
);

export async function findTaskByMessageKey(batch: TaskBatch, key: string): Promise<StoredTask | undefined> {
  const id = batch.messages.get(key) ?? (await selectByMessageKey(batch.db, key))[0]?.task_id;
  return id === undefined ? undefined : batch.get(id);
}

async function findTarget(
  batch: TaskBatch,
  submission: MessageSubmission,
): Promise<{ contextId?: string; continued?: StoredTask } | SubmitResult> {
  const { taskId, contextId, dialect, event, rules } = submission;
  if (!taskId && !contextId) return {};
  await batch.flush();
  if (taskId) {
    const task = await batch.get(taskId);
    if (!task || !ownsTask(submission, task)) return { refused: "unknown task" };
    if (contextId && contextId !== task.contextId) return { refused: "wrong context" };
    if (hasEnded(task.record.state)) return { refused: "ended" };
    return { contextId: task.contextId, continued: task };
  }
  const found = contextId && (await readNewestInContext(batch.db, submission, contextId));
  const newest = found ? await batch.get(found.id) : undefined;
  if (!newest) {
    const first =
      contextId?.startsWith(GENERATED_CONTEXT_PREFIX) &&
      (await readTask(batch.db, contextId.slice(GENERATED_CONTEXT_PREFIX.length)));
    return first && !ownsTask(submission, first) ? { refused: "unknown context" } : { contextId };
  }
  // A legacy message has no id, so the same text counts as a retry while its task has not settled.
  const mayBeRetry = dialect === "legacy" && rules.deduplicate && !isSettled(newest.record.state);
  if (mayBeRetry && repeatsLastMessage(await readTaskEvents(batch.db, newest.id), event.message.parts))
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

export async function countContextTurns(db: Database, owner: TaskScope, contextId: string): Promise<number> {
  const row = await selectOwnedTasks(db, owner)
    .select(({ fn }) => fn.sum<number | null>("turns").as("turns"))
    .where("context_id", "=", contextId)
    .executeTakeFirst();
  return row?.turns ?? 0;
}
