import { LOCAL_CALLER } from "@/lib/a2a/model/endpoint";
import type { AuditEntry, AuditFilter, Page } from "@/lib/a2a/model/monitor";
import { toUtf8 } from "@/lib/protocol/text";
import type { Database } from "../database";
import { containing, newestOf } from "./search";
import type { Sight } from "./sight";

/** Newest first. Of a demo agent, a user sees their own entries, and those of the tasks that they may see. */
export async function readAuditPage(
  db: Database,
  sights: Sight[],
  { search, outcome, before }: AuditFilter,
  size = 100,
): Promise<Page<AuditEntry>> {
  const lists = sights.map(async ({ endpoint, shared, addresses, local }) => {
    let query = db.selectFrom("audit").where("endpoint_id", "=", endpoint.id);
    if (shared) query = query.where("caller", "in", [...(local ? [LOCAL_CALLER] : []), ...addresses]);
    if (outcome) query = query.where("outcome", "=", outcome);
    if (before) query = query.where("id", "<", before);
    if (search?.trim())
      query = query.where(containing(search, ["actor", "address", "action", "task_id", "detail"]));
    const rows = await query
      .select(["id", "at", "actor", "address", "action", "outcome", "task_id as taskId", "detail"])
      .orderBy("id", "desc")
      .limit(size + 1)
      .execute();
    return rows.map((row) => ({ ...row, agent: endpoint.name }));
  });
  return newestOf(await Promise.all(lists), size);
}

/** JSON Lines, read a page at a time as the download goes on. */
export function exportAudit(db: Database, sights: Sight[], filter: AuditFilter): ReadableStream<Uint8Array> {
  let { before } = filter;
  return new ReadableStream({
    async pull(controller) {
      const { rows, next } = await readAuditPage(db, sights, { ...filter, before }, 1000);
      controller.enqueue(
        toUtf8(rows.map((row) => `${JSON.stringify({ ...row, at: new Date(row.at) })}\n`).join("")),
      );
      before = next;
      if (!next) controller.close();
    },
  });
}
