// A caller that cannot get a task by its id waits for it by writing again.
import { isSettled, type TaskEvent } from "@/lib/a2a/model/events";
import { previewOf, textOf } from "@/lib/a2a/model/message";
import type { Batch } from "./batch";
import type { Submission } from "./submit";
import { owns, readEvents, type Task, tasksOf } from "./task";

const TASK_ID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
/** The words that a model may put around the id. A message with any other asks for something new. */
const ASKING_AFTER =
  /^(?:task|id|status|result|results|progress|update|check|wait|waiting|get|fetch|is|it|the|of|for|on|any|what|s|still|please|done|ready|finished|complete|completed|working|running|yet)$/i;
/** How many of a context's newest tasks a repeated text is compared with. */
const RECENT_TASKS = 20;

/** Whether its caller left before the outcome, and has not been given it since. */
export function isUncollected({ life }: Task, events: TaskEvent[]): boolean {
  const newest = events.findLast(({ type }) => type === "message" || type === "collected");
  return life.callerLeft !== null && life.callerLeft !== "at-once" && newest?.type === "message";
}

/**
 * The task that this message only asks after: by its id, or in its context by the same text. Once the caller has
 * had a task's outcome, the same text is a new request, as a second "Go on" would be.
 */
export async function findResumed(batch: Batch, submission: Submission): Promise<Task | undefined> {
  const { contextId, event, rules } = submission;
  const { parts } = event.message;
  const text = textOf(parts).trim();
  await batch.flush();

  const id = text.length < 500 && parts.every((part) => part.text !== undefined) && TASK_ID.exec(text)?.[0];
  const named = id ? await batch.get(id.toLowerCase()) : undefined;
  const words = (id && text.replace(id, "").match(/[\p{L}\p{N}]+/gu)) || [];
  if (named && owns(submission, named) && words.every((word) => ASKING_AFTER.test(word))) return named;

  if (!contextId || !rules.deduplicate) return undefined;
  const recent = await tasksOf(batch.db, submission)
    .select(["id", "preview", "turns"])
    .where("context_id", "=", contextId)
    .orderBy("id", "desc")
    .limit(RECENT_TASKS)
    .execute();
  const preview = previewOf(parts);
  for (const row of recent.filter((each) => each.turns > 1 || each.preview === preview)) {
    const [task, events] = [await batch.get(row.id), await readEvents(batch.db, row.id)];
    const last = events.findLast((each) => each.type === "message");
    const same = JSON.stringify(last?.message.parts) === JSON.stringify(parts);
    if (same && task && (!isSettled(task.life.state) || isUncollected(task, events))) return task;
  }
  return undefined;
}
