// Indexing does not slow tasks down: a write only adds the task to a backlog. The backlog is indexed in the
// background, and by any search that needs it.

import { performance } from "node:perf_hooks";
import { setImmediate as nextTurn } from "node:timers/promises";
import { type Expression, type SqlBool, sql } from "kysely";
import { sleep } from "@/lib/network/retry";
import type { Database } from "../db/database";
import { isWriteFailure } from "../db/outages";
import { inTransaction } from "../db/transaction";
import { foldText } from "../search/fold";
import { lockSearchIndex, saveTaskTexts, withSearchTables } from "../search/store";
import { searchableText } from "../search/task-text";
import { readEventsOfTasks, takeTasksWithinBytes } from "../tasks/task";

/** Limits for one transaction. They are small because on SQLite a caller's write waits behind it. */
const MAX_TASKS = 200;
const MAX_BYTES = 256 * 1024;

/** How long a search spends indexing the backlog before it returns partial results. */
const CATCH_UP_TIMEOUT_MS = 5000;

/** While the console is busy, indexing takes no more than this share of its time. */
const MAX_BUSY_TIME_SHARE = 0.03;
const LOAD_SAMPLE_MS = 5;

/** A condition on `tasks`. */
type Condition = Expression<SqlBool>;

const backlogOf = (db: Database, condition: Condition) =>
  withSearchTables(db)
    .selectFrom("search_backlog")
    .where(sql<boolean>`(select ${condition} from tasks where tasks.id = search_backlog.task_id)`);

async function newestInBacklog(db: Database, condition: Condition, limit: number, before?: string) {
  const rows = await backlogOf(db, condition)
    .$if(before !== undefined, (query) => query.where("task_id", "<", before ?? ""))
    .select("task_id")
    .distinct()
    .orderBy("task_id", "desc")
    .limit(limit)
    .execute();
  return rows.map(({ task_id }) => task_id);
}

/**
 * Indexes the newest backlog tasks that meet the condition. If more remain, it returns the next `before`
 * cursor. The cursor makes a pass visit each task once, however fast a task grows.
 */
async function indexBatch(db: Database, condition: Condition, before?: string): Promise<string | undefined> {
  if ((await newestInBacklog(db, condition, 1, before)).length === 0) return undefined;
  return inTransaction(db, async (transaction) => {
    await lockSearchIndex(transaction);
    const ids = await newestInBacklog(transaction, condition, MAX_TASKS + 1, before);
    if (ids.length === 0) return undefined;
    const tasksQuery = transaction.selectFrom("tasks").selectAll().where("id", "in", ids);
    const rows = await tasksQuery.orderBy("id", "desc").limit(MAX_TASKS).execute();
    const tasks = takeTasksWithinBytes(rows, MAX_BYTES);
    const events = await readEventsOfTasks(transaction, tasks);
    const texts = tasks.map(({ id, contextId, record }, index) => ({
      task_id: id,
      seq: record.seq,
      ids: ` ${id} ${foldText(contextId)} `,
      text: searchableText(events[index] ?? []),
    }));
    await saveTaskTexts(transaction, texts);
    return ids.length > tasks.length ? tasks.at(-1)?.id : undefined;
  });
}

/**
 * Updates the index for the tasks that meet the condition. Returns how many remain unindexed, for lack of
 * time or disk space.
 */
export async function catchUpSearchIndex(
  db: Database,
  condition: Condition,
  ms = CATCH_UP_TIMEOUT_MS,
): Promise<number> {
  const deadline = performance.now() + ms;
  let before: string | undefined;
  try {
    while (performance.now() < deadline) {
      before = await indexBatch(db, condition, before);
      if (!before) return 0;
      await nextTurn();
    }
  } catch (error) {
    if (!isWriteFailure(error)) throw error;
  }
  const { count } = await backlogOf(db, condition)
    .select(({ fn }) => fn.count<number>("task_id").distinct().as("count"))
    .executeTakeFirstOrThrow();
  return count;
}

/** Indexes the backlog, yielding to requests. A working task is skipped until its turn ends. */
export async function indexInBackground(db: Database, signal: AbortSignal): Promise<void> {
  let before: string | undefined;
  while (!signal.aborted) {
    const startedAt = performance.now();
    before = await indexBatch(db, sql`state != 'working'`, before);
    if (!before) return;
    const elapsedMs = performance.now() - startedAt;
    const sample = performance.eventLoopUtilization();
    await sleep(LOAD_SAMPLE_MS, signal);
    const busy = performance.eventLoopUtilization(sample).utilization > 0.5;
    if (busy) await sleep(Math.min(5000, elapsedMs / MAX_BUSY_TIME_SHARE), signal);
  }
}

/** Queues the tasks that are missing from the index, as after an upgrade or a database copy. */
export function queueUnindexed(db: Database): Promise<void> {
  return inTransaction(db, async (transaction) => {
    await lockSearchIndex(transaction);
    await sql`
      insert into search_backlog select id, seq from tasks
      where not exists (select 1 from task_texts where task_id = tasks.id)
      on conflict do nothing`.execute(transaction);
  });
}
