// Recovery for turns whose runner has disappeared, or that a restored backup has brought back.
import type { TaskStateMachine } from "@/lib/a2a/state-machine";
import type { TaskTurn, WorkerReport } from "@/lib/a2a/task/worker-protocol";
import type { Heartbeat, LinkedReport, TurnOffer } from "@/lib/api/runners";
import type { Database } from "../db/database";
import { readTaskEvents, type StoredTask, selectOwnedTasks, taskFromRow } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";

/** A task with a more recent report is not failed, even if another runner says that its runner is silent. */
const MIN_SILENCE_MS = 10_000;
const OUTPUT_LOST =
  "The console was restored from a backup during this turn, and part of its output was lost.";

export async function readWorkingTasks(
  db: Database,
  endpointId: string,
  runner: string,
): Promise<StoredTask[]> {
  const rows = await db
    .selectFrom("tasks")
    .selectAll()
    .where("endpoint_id", "=", endpointId)
    .where("state", "=", "working")
    .execute();
  return rows.map(taskFromRow).filter(({ record }) => record.lease?.runner === runner);
}

async function blocksContext(db: Database, task: StoredTask): Promise<boolean> {
  if (task.record.unread) return true;
  const waiting = selectOwnedTasks(db, task)
    .select("id")
    .where("context_id", "=", task.contextId)
    .where("state", "=", "queued");
  return (await waiting.limit(1).executeTakeFirst()) !== undefined;
}

/** Fails all or none of a silent runner's tasks, or those that block their context. Returns how many remain. */
export async function failRunnerTurns(
  log: TaskLog,
  endpointId: string,
  runner: string,
  which: Heartbeat["silent"][number]["fail"],
): Promise<number> {
  let remaining = 0;
  for (const task of await readWorkingTasks(log.db, endpointId, runner)) {
    const due = which === "all" || (which === "blocking" && (await blocksContext(log.db, task)));
    // The task expires as it would at its deadline, so that a late result is still kept.
    const expire = (machine: TaskStateMachine) => {
      if (machine.record.lease?.runner === runner) machine.expire(MIN_SILENCE_MS);
      return machine.record.state !== "working";
    };
    if (!(due && (await log.change(task.id, expire)))) remaining++;
  }
  return remaining;
}

/** Adds the queue time to turns restored from a backup, so the runner can tell if they already ran. */
export function markRestoredTurns(
  db: Database,
  turns: TaskTurn[],
  restoredAt?: number,
): Promise<TurnOffer[]> {
  return Promise.all(
    turns.map(async (turn) => {
      // A task's id is a UUIDv7, which begins with its creation time.
      const createdAt = Number.parseInt(turn.taskId.replace("-", "").slice(0, 12), 16);
      if (restoredAt === undefined || createdAt > restoredAt) return turn;
      const message = (await readTaskEvents(db, turn.taskId)).findLast(({ type }) => type === "message");
      return message && message.at <= restoredAt ? { ...turn, queuedBeforeRestore: message.at } : turn;
    }),
  );
}

/** Fails turns whose earlier output was lost in a restore, because their reply would have a gap. */
export async function failTurnsWithLostOutput(
  db: Database,
  reports: LinkedReport[],
): Promise<WorkerReport[]> {
  const firstOfTurn = new Map(
    reports.toReversed().map((report) => [`${report.taskId} ${report.lease}`, report]),
  );
  const ids = [...firstOfTurn.values()].flatMap(({ taskId, after }) => (after === undefined ? [] : taskId));
  if (ids.length === 0) return reports;
  const tasks = (await db.selectFrom("tasks").selectAll().where("id", "in", ids).execute()).map(taskFromRow);
  const withLostOutput = new Set(
    tasks.flatMap(({ id, record: { lease } }) =>
      lease && lease.reports < (firstOfTurn.get(`${id} ${lease.lease}`)?.after ?? 0) ? id : [],
    ),
  );
  return reports.map((report) =>
    withLostOutput.has(report.taskId)
      ? { ...report, news: { type: "finish", state: "failed", reason: OUTPUT_LOST } }
      : report,
  );
}
