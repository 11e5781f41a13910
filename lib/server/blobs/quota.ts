import type { Root } from "@/lib/protocol/root";
import type { ServerSettings } from "../config/settings";
import type { Database } from "../db/database";

const DAY_MS = 86_400_000;

type Upload = { account: string; root: Root; size: number; at: number };

/**
 * Counts an upload against its account's quota for the last 24 hours. The same root counts once. An upload
 * over the quota is not counted, and the result names the limit and the time until there is room.
 */
export async function chargeUploadQuota(
  db: Database,
  { HERMES_UPLOAD_LIMIT, HERMES_UPLOAD_MB }: Pick<ServerSettings, "HERMES_UPLOAD_LIMIT" | "HERMES_UPLOAD_MB">,
  upload: Upload,
): Promise<{ limit: string; waitMs: number } | undefined> {
  const { account, root, at } = upload;
  const own = db.deleteFrom("uploads").where("account", "=", account);
  await own.where("at", "<=", at - DAY_MS).execute();
  // The row is inserted before the sum is read, so that concurrent uploads cannot all pass the check.
  const added = await db
    .insertInto("uploads")
    .values(upload)
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirst();
  const { count, bytes, oldest } = await db
    .selectFrom("uploads")
    .select(({ fn }) => [
      fn.countAll<number>().as("count"),
      fn.sum<number>("size").as("bytes"),
      fn.min<number>("at").as("oldest"),
    ])
    .where("account", "=", account)
    .executeTakeFirstOrThrow();
  const tooMany = count > HERMES_UPLOAD_LIMIT;
  if (!tooMany && bytes <= HERMES_UPLOAD_MB * 1e6) return undefined;
  if (added.numInsertedOrUpdatedRows) await own.where("root", "=", root).execute();
  const limit = tooMany ? `${HERMES_UPLOAD_LIMIT} uploads` : `${HERMES_UPLOAD_MB} MB`;
  return { limit, waitMs: oldest + DAY_MS - at };
}

export async function readQuotaLeft(
  db: Database,
  { HERMES_UPLOAD_LIMIT, HERMES_UPLOAD_MB }: ServerSettings,
  account: string,
): Promise<{ uploads: number; bytes: number }> {
  const rows = await db
    .selectFrom("uploads")
    .select("size")
    .where("account", "=", account)
    .where("at", ">", Date.now() - DAY_MS)
    .execute();
  const used = rows.reduce((sum, { size }) => sum + size, 0);
  return {
    uploads: Math.max(0, HERMES_UPLOAD_LIMIT - rows.length),
    bytes: Math.max(0, HERMES_UPLOAD_MB * 1e6 - used),
  };
}
