import { type Expression, type SqlBool, sql } from "kysely";
import type { AuditEntry, AuditFilter, Page } from "@/lib/a2a/model/monitor";
import { toUtf8 } from "@/lib/protocol/text";
import { tokenLabels, tokensOfAll } from "../a2a/tokens";
import type { Database } from "../database";
import { fold } from "../search/fold";
import { contains } from "../search/match";
import { newestOf } from "./paging";
import type { Sight } from "./sight";

const SEARCHED_COLUMNS = ["actor", "caller", "address", "action", "task_id", "detail"];

/** A prefilter for the search. SQL folds only ASCII, so it also passes every non-ASCII `detail`. */
function mayContain(wanted: string, labels: Map<string, string>): Expression<SqlBool> {
  const tests = [
    ...SEARCHED_COLUMNS.map((column) => contains(sql`lower(${sql.ref(column)})`, wanted)),
    ...[...labels].flatMap(([id, label]) => (fold(label).includes(wanted) ? sql`caller = ${id}` : [])),
    sql`octet_length(detail) > length(detail)`,
  ];
  return sql`(${sql.join(tests, sql` or `)})`;
}

const hasText = ({ actor, tokenId, account, address, action, taskId, detail }: AuditEntry, wanted: string) =>
  [actor, tokenId, account, address, action, taskId, detail].some((text) =>
    fold(text ?? "").includes(wanted),
  );

/** Returns at least `count` of one agent's newest matching entries, or all if there are fewer. */
async function readEntries(
  db: Database,
  { endpoint, callers, addresses }: Sight,
  { search = "", outcome, before }: AuditFilter,
  count: number,
): Promise<AuditEntry[]> {
  const wanted = fold(search);
  const labels = tokenLabels(await tokensOfAll(db, [endpoint.id]));
  let query = db.selectFrom("audit").selectAll().where("endpoint_id", "=", endpoint.id);
  if (callers) query = query.where("caller", "in", [...callers, ...addresses]);
  if (outcome) query = query.where("outcome", "=", outcome);
  if (wanted) query = query.where(mayContain(wanted, labels));

  const entries: AuditEntry[] = [];
  for (let cursor = before; entries.length < count; ) {
    const page = cursor ? query.where("id", "<", cursor) : query;
    const rows = await page.orderBy("id", "desc").limit(count).execute();
    const found = rows.map(({ endpoint_id: _, caller, task_id, ...row }) => ({
      ...row,
      agent: endpoint.name,
      actor: labels.get(caller) ?? row.actor,
      tokenId: labels.has(caller) ? caller : null,
      account: caller.startsWith("0x") ? caller : null,
      taskId: task_id,
    }));
    entries.push(...found.filter((entry) => !wanted || hasText(entry, wanted)));
    if (rows.length < count) break;
    cursor = rows.at(-1)?.id;
  }
  return entries;
}

/** Newest first. For a demo agent, a user sees only their own entries and those of tasks they may see. */
export async function readAuditPage(
  db: Database,
  sights: Sight[],
  filter: AuditFilter,
  size = 100,
): Promise<Page<AuditEntry>> {
  return newestOf(await Promise.all(sights.map((sight) => readEntries(db, sight, filter, size + 1))), size);
}

/** Streams the audit log as JSON Lines, reading one page at a time. */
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
