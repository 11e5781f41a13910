import type { LookupFunction } from "node:net";
import { StreamResponse } from "@a2a-js/sdk";
import { V03PushNotificationSerializer } from "@a2a-js/sdk/compat/v0_3/server";
import { V1PushNotificationSerializer } from "@a2a-js/sdk/server";
import { toWireTask } from "@/lib/a2a/dialects/wire-task";
import { readRetryAfterMs, sendEgressRequest } from "@/lib/a2a/guards/egress";
import type { Tables } from "../db/tables";
import { JobWorker } from "../jobs/job-worker";
import { readCallerTaskView } from "../tasks/callers-view";
import { readTask } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";
import { unsealWebhook } from "../tasks/webhooks";

const TIMEOUT_MS = 10_000;
const MAX_BACKOFF_MS = 3_600_000;
const CONCURRENCY = 32;
/** Retries get half of the slots. The rest are reserved for receivers that have not failed. */
const RETRY_CONCURRENCY = CONCURRENCY / 2;

type Row = Tables["webhooks"];
type Failure = { error: string; retryAfterMs?: number };

/** Posts each task's current state to its webhooks, and retries with back-off until one is accepted. */
export class WebhookWorker extends JobWorker {
  readonly topic = "webhooks";

  constructor(
    log: TaskLog,
    readonly options: { secret: string; onError(error: unknown): void; lookup?: LookupFunction },
  ) {
    super(log, options.onError);
  }

  async startDue(): Promise<void> {
    const { db } = this.log;
    const now = this.log.now();
    const due = await db
      .selectFrom("webhooks")
      .selectAll()
      .where("due_at", "<=", now)
      .where("busy_until", "<=", now)
      .orderBy("failures")
      .orderBy("due_at")
      .limit(CONCURRENCY - this.runningCount)
      .execute();
    for (const row of due) {
      if (row.failures > 0 && this.runningCount >= RETRY_CONCURRENCY) return;
      // An instance claims a delivery by compare-and-swap on `busy_until`.
      const claimed = await this.#update(row)
        .set({ busy_until: now + TIMEOUT_MS + 2000 })
        .where("busy_until", "=", row.busy_until)
        .executeTakeFirst();
      if (claimed.numUpdatedRows === 0n) continue;
      this.start(TIMEOUT_MS, ({ signal }) => this.#deliver(row, signal));
    }
  }

  #update({ task_id, id }: Row) {
    return this.log.db.updateTable("webhooks").where("task_id", "=", task_id).where("id", "=", id);
  }

  async #deliver(row: Row, signal: AbortSignal): Promise<void> {
    const failure = await this.#send(row, signal).catch(
      (error: Error): Failure => ({ error: error.message }),
    );
    const now = this.log.now();
    if (failure) {
      const backoffMs = Math.min(
        MAX_BACKOFF_MS,
        Math.max(1000 * 2 ** row.failures, failure.retryAfterMs || 0),
      );
      await this.#update(row)
        .set({
          busy_until: 0,
          failures: row.failures + 1,
          error: failure.error,
          due_at: Math.round(now + backoffMs),
        })
        .execute();
      return;
    }
    await this.#update(row)
      .set((eb) => ({
        busy_until: 0,
        failures: 0,
        error: null,
        delivered_at: now,
        due_at: eb.case().when("news", "!=", row.news).then(eb.ref("due_at")).end(),
      }))
      .execute();
  }

  async #send(row: Row, signal: AbortSignal): Promise<Failure | undefined> {
    const { db } = this.log;
    const webhook = unsealWebhook(this.options.secret, row);
    const task = await readTask(db, row.task_id);
    if (!webhook || !task) return { error: "It was sealed with another HERMES_SECRET." };
    const { url, token, authentication, allowPrivate } = webhook;
    const view = await readCallerTaskView(this.log, task.id);
    const serializer =
      row.dialect === "1.0" ? new V1PushNotificationSerializer() : new V03PushNotificationSerializer();
    const { body, contentType } = serializer.serialize(
      StreamResponse.fromJSON({ task: toWireTask(task, view) }),
    );
    const headers = {
      "content-type": contentType,
      ...(token && { "x-a2a-notification-token": token }),
      ...(authentication?.credentials && {
        authorization: `${authentication.scheme || "Bearer"} ${authentication.credentials}`,
      }),
    };
    const response = await sendEgressRequest({
      url,
      headers,
      body,
      allowPrivate,
      signal,
      lookup: this.options.lookup,
    });
    const { statusCode = 0 } = response.destroy();
    if (statusCode >= 200 && statusCode < 300) return undefined;
    return { error: `It answered with status ${statusCode}.`, retryAfterMs: readRetryAfterMs(response) };
  }
}
