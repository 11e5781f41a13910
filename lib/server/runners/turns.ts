// What the console does about turns whose runner has gone, or that a restored backup has brought back.
import type { Change } from "@/lib/a2a/life";
import type { Heartbeat, LinkedReport, Offer, Roster } from "@/lib/a2a/model/runners";
import type { Report, Turn } from "@/lib/a2a/model/work";
import type { Database } from "../database";
import { readEvents, type Task, taskOf, tasksOf } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";

/** A task that has been heard of more recently than this is not failed, whatever another runner says. */
const SILENCE_MS = 10_000;
const OUTPUT_LOST =
  "The console was restored from a backup during this turn, and part of its output was lost.";

async function workingTasksOf(db: Database, endpointId: string, runner: string): Promise<Task[]> {
  const rows = await db
    .selectFrom("tasks")
    .selectAll()
    .where("endpoint_id", "=", endpointId)
    .where("state", "=", "working")
    .execute();
  return rows.map(taskOf).filter(({ life }) => life.hold?.runner === runner);
}

export async function workingTurnsOf(
  db: Database,
  endpointId: string,
  runner: string,
): Promise<Roster["working"]> {
  return (await workingTasksOf(db, endpointId, runner)).flatMap(({ id, life: { hold } }) =>
    hold ? { taskId: id, lease: hold.lease, n: hold.reports } : [],
  );
}

async function blocksContext(db: Database, task: Task): Promise<boolean> {
  if (task.life.unread) return true;
  const waiting = tasksOf(db, task)
    .select("id")
    .where("context_id", "=", task.contextId)
    .where("state", "=", "queued");
  return (await waiting.limit(1).executeTakeFirst()) !== undefined;
}

/** Fails a silent runner's working tasks: all, none, or those that others in their context wait for. */
export async function failTurnsOf(
  log: TaskLog,
  endpointId: string,
  runner: string,
  which: Heartbeat["silent"][number]["fail"],
): Promise<{ remaining: number }> {
  let remaining = 0;
  for (const task of await workingTasksOf(log.db, endpointId, runner)) {
    const due = which === "all" || (which === "blocking" && (await blocksContext(log.db, task)));
    // As at the deadline, so that a result which still comes is kept.
    const expire = (change: Change) => {
      if (change.life.hold?.runner === runner) change.expire(SILENCE_MS);
      return change.life.state !== "working";
    };
    if (!(due && (await log.change(task.id, expire)))) remaining++;
  }
  return { remaining };
}

/** Says of each turn that a backup brought back when it was queued. Its runner can then tell if it may have run. */
export function markRestored(db: Database, turns: Turn[], restoredAt: number | undefined): Promise<Offer[]> {
  return Promise.all(
    turns.map(async (turn) => {
      // A task's id begins with the time at which it was made.
      const createdAt = Number.parseInt(turn.taskId.replace("-", "").slice(0, 12), 16);
      if (restoredAt === undefined || createdAt > restoredAt) return turn;
      const message = (await readEvents(db, turn.taskId)).findLast(({ type }) => type === "message");
      return message && message.at <= restoredAt ? { ...turn, queuedBeforeRestore: message.at } : turn;
    }),
  );
}

/** A turn whose earlier output the console no longer has would end with a hole in its reply, so it fails. */
export async function failReportsAfterGaps(db: Database, reports: LinkedReport[]): Promise<Report[]> {
  const firstOfTurn = new Map(
    reports.toReversed().map((report) => [`${report.taskId} ${report.lease}`, report]),
  );
  const ids = [...firstOfTurn.values()].flatMap(({ taskId, after }) => (after === undefined ? [] : taskId));
  if (ids.length === 0) return reports;
  const tasks = (await db.selectFrom("tasks").selectAll().where("id", "in", ids).execute()).map(taskOf);
  const behind = new Set(
    tasks.flatMap(({ id, life: { hold } }) =>
      hold && hold.reports < (firstOfTurn.get(`${id} ${hold.lease}`)?.after ?? 0) ? id : [],
    ),
  );
  return reports.map((report) =>
    behind.has(report.taskId)
      ? { ...report, news: { type: "finish", state: "failed", reason: OUTPUT_LOST } }
      : report,
  );
}
