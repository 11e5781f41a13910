// Alerts name an agent and an event, and never what a turn was about.
import { v7 as uuid } from "uuid";
import type { Alert } from "@/lib/api/activity";
import { isRunnerOnline } from "../agents/endpoints";
import { NO_LEASE } from "../db/tables";
import type { TaskBatch } from "../tasks/batch";
import type { TaskLog } from "../tasks/task-log";

/** A runner that restarts, or only reconnects, is back within this time. */
const OFFLINE_GRACE_MS = 8000;

/** After the console's own restart, runners need this long to find it again. */
const RECONNECT_MS = 40_000;

function mayHaveReconnected(offlineAt: number): boolean {
  const upMs = 1000 * process.uptime();
  const leftWhileUp = Date.now() - offlineAt < upMs - RECONNECT_MS / 4;
  return leftWhileUp || upMs > RECONNECT_MS;
}

/** Stands for the console's address, which only the notification worker knows. */
export const CONSOLE_URL_MARK = "<console>";

export function formatAlert(agent: string, { kind, turn }: Alert): string {
  const text = {
    failed: `A turn of ${agent} failed.`,
    approval: `${agent} is waiting for your approval.`,
    budget: `${agent} has reached its daily budget. Its turns wait until midnight UTC, or until you raise it.`,
  }[kind];
  return `${text}\n${CONSOLE_URL_MARK}${turn ? `/activity/${turn}` : "/"}`;
}

export async function queueAlerts(
  { db, now, topics }: TaskBatch,
  channel: string,
  texts: string[],
): Promise<void> {
  if (texts.length === 0) return;
  const job = { ...NO_LEASE, endpoint_id: channel, task_id: "", seq: 0, due_at: now, failures: 0 };
  await db
    .insertInto("notices")
    .values(texts.map((text) => ({ ...job, id: uuid(), text })))
    .execute();
  topics.add("notices");
}

/** Notes which runners have come or gone, and sends each fleet one alert about those that stay away. */
export async function watchRunners(log: TaskLog): Promise<void> {
  const rows = await log.db
    .selectFrom("endpoints")
    .select(["id", "runner_seen_at", "was_online", "offline_at"])
    .where(({ or, eb }) => or([eb("was_online", "=", 1), eb("runner_seen_at", ">", log.now() - 60_000)]))
    .execute();
  const [back, left, gone]: [string[], string[], string[]] = [[], [], []];
  for (const { id, runner_seen_at: runnerSeenAt, was_online, offline_at } of rows) {
    if (isRunnerOnline({ runnerSeenAt })) {
      if (!was_online || offline_at !== null) back.push(id);
    } else if (offline_at === null) left.push(id);
    else if (was_online && log.now() - offline_at >= OFFLINE_GRACE_MS && mayHaveReconnected(offline_at))
      gone.push(id);
  }
  if (back.length + left.length + gone.length === 0) return;
  await log.write(async (batch) => {
    const update = (ids: string[]) => batch.db.updateTable("endpoints").where("id", "in", ["", ...ids]);
    await update(back).set({ was_online: 1, offline_at: null }).execute();
    await update(left).set({ offline_at: batch.now }).execute();
    for (const id of left) batch.topics.add(`runners:${id}`);
    // Of several instances, only the one whose update takes effect sends the alert.
    const lost = await update(gone)
      .where("was_online", "=", 1)
      .set({ was_online: 0 })
      .returning(["name", "alert_channel"])
      .execute();
    for (const channel of new Set(lost.map(({ alert_channel }) => alert_channel))) {
      const agents = lost.filter(({ alert_channel }) => alert_channel === channel);
      const names = new Intl.ListFormat("en").format(agents.map(({ name }) => name).sort());
      if (channel)
        await queueAlerts(batch, channel, [`The runner of ${names} is offline.\n${CONSOLE_URL_MARK}/agents`]);
    }
  });
}
