import { sql } from "kysely";
import { v7 as uuid } from "uuid";
import { backoffDelay } from "@/lib/network/retry";
import { isRunnerOnline } from "../agents/endpoints";
import { loadCallerLabels } from "../agents/tokens";
import type { Tables } from "../db/tables";
import { JobWorker } from "../jobs/job-worker";
import type { JobLease } from "../jobs/lease";
import { readTask, readTaskEvents } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";
import { CONSOLE_URL_MARK } from "./alerts";
import { formatNotice } from "./format-notice";
import type { HomeChannels } from "./home-channels";

const CONCURRENCY = 32;
const TIMEOUT_MS = 15_000;
/** Each service accepts about one message a second for each chat. */
const MIN_INTERVAL_MS = 1000;
/** Older notices are dropped, so that a chat that was down or is too slow can catch up. */
const MAX_NOTICE_AGE_MS = 3_600_000;
const BACKOFF = { firstMs: 1000, maxMs: 300_000 };

type NotificationWorkerOptions = {
  homeChannels: HomeChannels;
  publicUrl: string;
  onError(error: unknown): void;
};

/** Posts each agent's task events to its home channel, and each fleet's alerts to its chat, in order. It never blocks a task. */
export function createNotificationWorker(
  { db, now, signals }: TaskLog,
  { homeChannels, publicUrl, onError }: NotificationWorkerOptions,
): JobWorker<"notices"> {
  async function send(lease: JobLease<"notices">, signal: AbortSignal): Promise<void> {
    const { row } = lease;
    const endpoint = db.selectFrom("endpoints").selectAll().where("id", "=", row.endpoint_id);
    // A fleet's alert channel belongs to no endpoint.
    const agent = await endpoint.executeTakeFirst();
    const text =
      agent && row.task_id ? await formatText(row, agent) : row.text.replace(CONSOLE_URL_MARK, publicUrl);
    const owner = agent ?? { id: row.endpoint_id, name: "" };
    const failure = text ? await homeChannels.send(owner, text, { id: row.id, signal }) : undefined;
    if (failure?.retryMs !== undefined) {
      const delayMs = backoffDelay(row.failures, BACKOFF, failure.retryMs);
      await lease.release({ failures: row.failures + 1, due_at: Math.ceil(now() + delayMs) });
    } else if (text) {
      // The emptied row blocks its queue for a moment, which paces the chat across all instances.
      await lease.release({ task_id: "", text: "", due_at: now() + MIN_INTERVAL_MS });
    }
    const stale = uuid({ msecs: now() - MAX_NOTICE_AGE_MS, seq: 0 });
    await db
      .deleteFrom("notices")
      .where("endpoint_id", "=", row.endpoint_id)
      .where(({ or, eb }) => or([eb("id", "<", stale), eb("id", "=", text ? "" : row.id)]))
      .execute();
  }

  async function formatText({ task_id, seq }: Tables["notices"], agent: Tables["endpoints"]) {
    const [task, { channel }, labelOf] = await Promise.all([
      readTask(db, task_id),
      homeChannels.read(agent),
      loadCallerLabels(db, [agent.id]),
    ]);
    if (!task || !channel) return undefined;
    const { state } = task.record;
    const hasNoRunner = state === "queued" && !isRunnerOnline({ runnerSeenAt: agent.runner_seen_at });
    return formatNotice({
      agent: agent.name,
      caller: labelOf(task.caller),
      peer: task.peer,
      events: (await readTaskEvents(db, task_id)).slice(0, seq),
      waiting: task.direction === "outbound" ? state === "input-required" : hasNoRunner,
      exchanges: channel.exchanges,
      link: `${publicUrl}/tasks/${task_id}`,
    });
  }

  return new JobWorker({
    db,
    now,
    signals,
    onError,
    table: "notices",
    concurrency: CONCURRENCY,
    condition: () => sql`id in (select min(id) from notices group by endpoint_id)`,
    timeoutMs: () => TIMEOUT_MS,
    run: send,
  });
}
