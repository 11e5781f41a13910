// Some callers cannot fetch a task by id, so they resume waiting for it by sending another message.
import { isSettled, type StoredTaskEvent } from "@/lib/a2a/task/events";
import { type Part, previewOf, textOfParts } from "@/lib/a2a/task/message";
import type { TaskBatch } from "./batch";
import { ownsTask, readTaskEvents, type StoredTask, selectOwnedTasks, type TaskScope } from "./task";

const TASK_ID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
/** Words that a model may put around the id in a status query. Any other word makes it a new request. */
const STATUS_QUERY_WORD =
  /^(?:task|id|status|result|results|progress|update|check|wait|waiting|get|fetch|is|it|the|of|for|on|any|what|s|still|please|done|ready|finished|complete|completed|working|running|yet)$/i;
/** How many of a context's newest tasks a repeated text is compared with. */
const MAX_COMPARED_TASKS = 20;

/** Whether the caller left before the result, and has not received it since. */
export function hasUncollectedResult({ record }: StoredTask, events: StoredTaskEvent[]): boolean {
  const newest = events.findLast(({ type }) => type === "message" || type === "collected");
  return record.callerLeft !== null && record.callerLeft !== "at-once" && newest?.type === "message";
}

export function repeatsLastMessage(events: StoredTaskEvent[], parts: Part[]): boolean {
  const last = events.findLast((event) => event.type === "message");
  return JSON.stringify(last?.message.parts) === JSON.stringify(parts);
}

/**
 * Finds the task that this message is only asking about: by its id, or by the same text in `contextId`.
 * Once the caller has received the result, the same text is a new request, like a second "Go on".
 */
export async function findTaskAskedAbout(
  batch: TaskBatch,
  owner: TaskScope,
  parts: Part[],
  contextId?: string,
): Promise<StoredTask | undefined> {
  const text = textOfParts(parts).trim();
  await batch.flush();

  const id = text.length < 500 && parts.every((part) => part.text !== undefined) && TASK_ID.exec(text)?.[0];
  const named = id ? await batch.get(id.toLowerCase()) : undefined;
  const words = (id && text.replace(id, "").match(/[\p{L}\p{N}]+/gu)) || [];
  if (named && ownsTask(owner, named) && words.every((word) => STATUS_QUERY_WORD.test(word))) return named;

  if (!contextId) return undefined;
  const recent = await selectOwnedTasks(batch.db, owner)
    .select(["id", "preview", "turns"])
    .where("context_id", "=", contextId)
    .orderBy("id", "desc")
    .limit(MAX_COMPARED_TASKS)
    .execute();
  const preview = previewOf(parts);
  for (const row of recent.filter((each) => each.turns > 1 || each.preview === preview)) {
    const [task, events] = [await batch.get(row.id), await readTaskEvents(batch.db, row.id)];
    if (!task || !repeatsLastMessage(events, parts)) continue;
    if (!isSettled(task.record.state) || hasUncollectedResult(task, events)) return task;
  }
  return undefined;
}
