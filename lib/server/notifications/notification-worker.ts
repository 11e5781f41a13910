import { v7 as uuid } from "uuid";
import { isRunnerOnline } from "../agents/endpoints";
import { loadCallerLabels } from "../agents/tokens";
import type { Tables } from "../db/tables";
import { JobWorker } from "../jobs/job-worker";
import { readTask, readTaskEvents } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";
import { formatNotice } from "./format-notice";
import type { HomeChannels } from "./home-channels";

const CONCURRENCY = 32;
const TIMEOUT_MS = 15_000;
/** Each service accepts about one message a second for each chat. */
const MIN_INTERVAL_MS = 1000;
/** Older notices are dropped, so that a chat that was down or is too slow can catch up. */
const MAX_NOTICE_AGE_MS = 3_600_000;
const MAX_BACKOFF_MS = 300_000;

type Row = Tables["notices"];
type NotificationWorkerOptions = {
  homeChannels: HomeChannels;
  publicUrl: string;
  onError(error: unknown): void;
};

/** Posts each agent's task events to its home channel, in order. It never blocks a task. */
export class NotificationWorker extends JobWorker {
  readonly topic = "notices";

  constructor(
    log: TaskLog,
    readonly options: NotificationWorkerOptions,
  ) {
    super(log, options.onError);
  }

  async startDue(): Promise<void> {
    const { db } = this.log;
    const now = this.log.now();
    const oldest = db
      .selectFrom("notices")
      .select(({ fn }) => fn.min("id").as("id"))
      .groupBy("endpoint_id");
    const due = await db
      .selectFrom("notices")
      .selectAll()
      .where("id", "in", oldest)
      .where("due_at", "<=", now)
      .limit(CONCURRENCY - this.runningCount)
      .execute();
    for (const row of due) {
      const claimed = await this.#update(row)
        .where("due_at", "=", row.due_at)
        .set({ due_at: now + TIMEOUT_MS + 2000 })
        .executeTakeFirst();
      if (claimed.numUpdatedRows > 0n) this.start(TIMEOUT_MS, ({ signal }) => this.#send(row, signal));
    }
  }

  #update({ endpoint_id, id }: Row) {
    return this.log.db.updateTable("notices").where("endpoint_id", "=", endpoint_id).where("id", "=", id);
  }

  async #send(row: Row, signal: AbortSignal): Promise<void> {
    const { db, now } = this.log;
    const agent = await db
      .selectFrom("endpoints")
      .selectAll()
      .where("id", "=", row.endpoint_id)
      .executeTakeFirstOrThrow();
    const text = row.task_id ? await this.#formatText(row, agent) : undefined;
    const failure = text
      ? await this.options.homeChannels.send(agent, text, { id: row.id, signal })
      : undefined;
    if (failure?.retryMs !== undefined) {
      const backoffMs = Math.max(failure.retryMs, Math.min(MAX_BACKOFF_MS, 1000 * 2 ** row.failures));
      await this.#update(row)
        .set({ failures: row.failures + 1, due_at: Math.ceil(now() + backoffMs) })
        .execute();
    } else if (text) {
      // The emptied row blocks its queue for a moment, which paces the chat across all instances.
      await this.#update(row)
        .set({ task_id: "", due_at: now() + MIN_INTERVAL_MS })
        .execute();
    }
    const stale = uuid({ msecs: now() - MAX_NOTICE_AGE_MS, seq: 0 });
    await db
      .deleteFrom("notices")
      .where("endpoint_id", "=", row.endpoint_id)
      .where(({ or, eb }) => or([eb("id", "<", stale), eb("id", "=", text ? "" : row.id)]))
      .execute();
  }

  async #formatText({ task_id, seq }: Row, agent: Tables["endpoints"]): Promise<string | undefined> {
    const { db } = this.log;
    const { homeChannels, publicUrl } = this.options;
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
}
