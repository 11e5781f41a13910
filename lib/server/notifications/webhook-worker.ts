import type { LookupFunction } from "node:net";
import { StreamResponse } from "@a2a-js/sdk";
import { V03PushNotificationSerializer } from "@a2a-js/sdk/compat/v0_3/server";
import { V1PushNotificationSerializer } from "@a2a-js/sdk/server";
import { sql } from "kysely";
import { toWireTask } from "@/lib/a2a/dialects/wire-task";
import { sendEgressRequest } from "@/lib/a2a/guards/egress";
import { parseRetryAfter } from "@/lib/network/errors";
import { backoffDelay } from "@/lib/network/retry";
import type { Tables } from "../db/tables";
import { JobWorker } from "../jobs/job-worker";
import type { JobLease } from "../jobs/lease";
import { readCallerTaskView } from "../tasks/callers-view";
import { readTask } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";
import { unsealWebhook } from "../tasks/webhooks";

const TIMEOUT_MS = 10_000;
const BACKOFF = { firstMs: 1000, maxMs: 3_600_000 };
const CONCURRENCY = 32;
/** Retries get half of the slots. The rest are reserved for receivers that have not failed. */
const RETRY_CONCURRENCY = CONCURRENCY / 2;

type Failure = { error: string; retryAfterMs?: number };

/** Posts each task's current state to its webhooks, and retries with back-off until one is accepted. */
export function createWebhookWorker(
  log: TaskLog,
  { onError, lookup }: { onError(error: unknown): void; lookup?: LookupFunction },
): JobWorker<"webhooks"> {
  const { db, now, signals, secret } = log;

  async function deliver(lease: JobLease<"webhooks">, signal: AbortSignal): Promise<void> {
    const { failures, news } = lease.row;
    const failure = await post(lease.row, signal).catch(
      (error: Error): Failure => ({ error: error.message }),
    );
    if (failure) {
      const delayMs = backoffDelay(failures, BACKOFF, failure.retryAfterMs);
      const due_at = Math.round(now() + delayMs);
      await lease.release({ failures: failures + 1, error: failure.error, due_at });
    } else {
      // The webhook stays due if the task changed during the delivery.
      const due_at = sql<number | null>`case when news != ${news} then due_at end`;
      await lease.release({ failures: 0, error: null, delivered_at: now(), due_at });
    }
  }

  async function post(row: Tables["webhooks"], signal: AbortSignal): Promise<Failure | undefined> {
    const webhook = unsealWebhook(secret, row);
    const task = await readTask(db, row.task_id);
    if (!webhook || !task) return { error: "It was sealed with another HERMES_SECRET." };
    const { url, token, authentication, allowPrivate } = webhook;
    const view = await readCallerTaskView(log, task.id);
    const serializer =
      row.dialect === "1.0" ? new V1PushNotificationSerializer() : new V03PushNotificationSerializer();
    const payload = StreamResponse.fromJSON({ task: toWireTask(task, view) });
    const { body, contentType } = serializer.serialize(payload);
    const headers = {
      "content-type": contentType,
      ...(token && { "x-a2a-notification-token": token }),
      ...(authentication?.credentials && {
        authorization: `${authentication.scheme || "Bearer"} ${authentication.credentials}`,
      }),
    };
    const response = await sendEgressRequest({ url, headers, body, allowPrivate, signal, lookup });
    const { statusCode = 0 } = response.destroy();
    if (statusCode >= 200 && statusCode < 300) return undefined;
    const retryAfterMs = parseRetryAfter(response.headers["retry-after"]);
    return { error: `It answered with status ${statusCode}.`, retryAfterMs };
  }

  return new JobWorker({
    db,
    now,
    signals,
    onError,
    table: "webhooks",
    concurrency: CONCURRENCY,
    priority: "failures",
    condition: (running) => (running < RETRY_CONCURRENCY ? undefined : sql`failures = 0`),
    timeoutMs: () => TIMEOUT_MS,
    run: deliver,
  });
}
