import { sql } from "kysely";
import { type Dialect, isSettled } from "@/lib/a2a/task/events";
import type { Database } from "../db/database";
import { sealForStorage, unsealFromStorage } from "../db/sealing";
import { NO_LEASE, type Tables } from "../db/tables";
import type { TaskBatch } from "./batch";
import type { StoredTask } from "./task";

export const MAX_WEBHOOKS = 10;

export type Webhook = {
  id: string;
  url: string;
  token: string;
  authentication?: { scheme: string; credentials: string };
  /** The URL may be a private address, because a local caller set it. */
  allowPrivate: boolean;
};

export const unsealWebhook = (secret: string, { sealed }: { sealed: string }): Webhook | undefined =>
  unsealFromStorage(secret, "webhooks", sealed);

export const readWebhookRows = (db: Database, taskId: string): Promise<Tables["webhooks"][]> =>
  db.selectFrom("webhooks").selectAll().where("task_id", "=", taskId).orderBy("id").execute();

/** Adds a webhook, or replaces the one with the same id. Returns false if the task has too many. */
export async function setWebhook(
  batch: TaskBatch,
  task: StoredTask,
  webhook: Webhook,
  dialect: Dialect,
): Promise<boolean> {
  const rows = await readWebhookRows(batch.db, task.id);
  const replaced = rows.find(({ id }) => id === webhook.id);
  if (!replaced && rows.length >= MAX_WEBHOOKS) return false;
  // The result may have arrived just before the webhook was set. If so, it is due at once.
  const due_at = isSettled(task.record.state) && task.record.callerLeft ? batch.now : null;
  const sealed = sealForStorage(batch.secret, "webhooks", webhook);
  const fresh = { dialect, sealed, failures: 0, error: null };
  await batch.db
    .insertInto("webhooks")
    .values({ task_id: task.id, id: webhook.id, news: 0, delivered_at: null, due_at, ...NO_LEASE, ...fresh })
    .onConflict((conflict) =>
      conflict.columns(["task_id", "id"]).doUpdateSet({
        ...fresh,
        news: sql`webhooks.news + 1`,
        // An update that the old URL never accepted goes to the new URL at once.
        due_at: sql`case when webhooks.due_at is null then excluded.due_at else ${batch.now} end`,
      }),
    )
    .execute();
  task.hasWebhooks = true;
  batch.addBytes(task, sealed.length - (replaced?.sealed.length ?? 0));
  batch.topics.add("webhooks");
  return true;
}
