import type { ExpressionBuilder } from "kysely";
import type { TaskState } from "@/lib/a2a/task/events";
import type { Database } from "../db/database";
import type { Tables } from "../db/tables";
import { type StoredTask, selectOwnedTasks, type TaskScope, takeTasksWithinBytes } from "./task";

/** A page ends early once its tasks' events reach this size. */
const MAX_PAGE_BYTES = 8 * 2 ** 20;

export type TaskListQuery = {
  contextId?: string;
  state?: TaskState;
  since?: number;
  size: number;
  pageToken?: string;
};

/** Matches the state that the caller sees: a queued task whose caller detached is shown as working. */
function hasVisibleState(state: TaskState) {
  return ({ eb, and, or, not, fn, val }: ExpressionBuilder<Tables, "tasks">) => {
    const detached = eb(fn.coalesce("caller_left", val("")), "in", ["window", "hang-up"]);
    if (state === "queued") return and([eb("state", "=", state), not(detached)]);
    if (state === "working")
      return and([eb("state", "in", ["queued", state]), or([eb("state", "=", state), detached])]);
    return eb("state", "=", state);
  };
}

/** Lists a caller's tasks, most recent status change first. */
export async function listCallerTasks(
  db: Database,
  owner: TaskScope,
  query: TaskListQuery,
): Promise<{ tasks: StoredTask[]; next: string; total: number }> {
  const { contextId, state, since, size, pageToken } = query;
  let matching = selectOwnedTasks(db, owner);
  if (contextId) matching = matching.where("context_id", "=", contextId);
  if (state) matching = matching.where(hasVisibleState(state));
  if (since !== undefined) matching = matching.where("status_at", ">=", since);

  let page = matching
    .selectAll()
    .orderBy("status_at", "desc")
    .orderBy("id", "desc")
    .limit(size + 1);
  if (pageToken) {
    const [at = "", id = ""] = pageToken.split("_");
    page = page.where(({ eb, refTuple, tuple }) =>
      eb(refTuple("status_at", "id"), "<", tuple(Number(at), id)),
    );
  }

  const usesTotals = !contextId && since === undefined && state !== "queued" && state !== "working";
  const counts = db
    .selectFrom("task_counts")
    .where("endpoint_id", "=", owner.endpointId)
    .where("caller", "=", owner.caller);
  const { total } = await (usesTotals
    ? (state ? counts.where("state", "=", state) : counts).select(({ fn }) =>
        fn.sum<number | null>("count").as("total"),
      )
    : matching.select(({ fn }) => fn.countAll<number>().as("total"))
  ).executeTakeFirstOrThrow();
  if (!total) return { tasks: [], next: "", total: 0 };

  const rows = await page.execute();
  const tasks = takeTasksWithinBytes(rows.slice(0, size), MAX_PAGE_BYTES);
  const last = rows.length > tasks.length ? tasks.at(-1) : undefined;
  return { tasks, next: last ? `${last.record.statusAt}_${last.id}` : "", total };
}
