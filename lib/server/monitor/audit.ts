import { type Expression, type SqlBool, sql } from "kysely";
import type { AuditEntry, AuditFilter, ResultPage } from "@/lib/api/monitor";
import { toUtf8 } from "@/lib/protocol/text";
import { readAllTokens, tokenLabels } from "../agents/tokens";
import type { AccessScope } from "../auth/access-scope";
import type { Database } from "../db/database";
import { foldText } from "../search/fold";
import { sqlContains } from "../search/match";
import { mergeNewestPage } from "./selection";

const SEARCHED_COLUMNS = ["actor", "caller", "address", "action", "task_id", "detail"];

/** A prefilter for the search. SQL folds only ASCII, so it also passes every non-ASCII `detail`. */
function searchPrefilter(searchText: string, labels: Map<string, string>): Expression<SqlBool> {
  const tests = [
    ...SEARCHED_COLUMNS.map((column) => sqlContains(sql`lower(${sql.ref(column)})`, searchText)),
    ...[...labels].flatMap(([id, label]) =>
      foldText(label).includes(searchText) ? sql`caller = ${id}` : [],
    ),
    sql`octet_length(detail) > length(detail)`,
  ];
  return sql`(${sql.join(tests, sql` or `)})`;
}

const SEARCHED_FIELDS = ["actor", "tokenId", "account", "address", "action", "taskId", "detail"] as const;

const hasText = (entry: AuditEntry, searchText: string): boolean =>
  SEARCHED_FIELDS.some((field) => foldText(entry[field] ?? "").includes(searchText));

/** Returns at least `count` of one agent's newest matching entries, or all if there are fewer. */
async function readEntries(
  db: Database,
  { endpoint, callers, addresses }: AccessScope,
  { search = "", outcome, before }: AuditFilter,
  count: number,
): Promise<AuditEntry[]> {
  const searchText = foldText(search);
  const labels = tokenLabels(await readAllTokens(db, endpoint.id));
  let query = db.selectFrom("audit").selectAll().where("endpoint_id", "=", endpoint.id);
  if (callers) query = query.where("caller", "in", [...callers, ...addresses]);
  if (outcome) query = query.where("outcome", "=", outcome);
  if (searchText) query = query.where(searchPrefilter(searchText, labels));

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
    entries.push(...found.filter((entry) => !searchText || hasText(entry, searchText)));
    if (rows.length < count) break;
    cursor = rows.at(-1)?.id;
  }
  return entries;
}

/** Newest first. For a demo agent, a user sees only their own entries and those of tasks they may see. */
export async function readAuditPage(
  db: Database,
  scopes: AccessScope[],
  filter: AuditFilter,
  size = 100,
): Promise<ResultPage<AuditEntry>> {
  const lists = await Promise.all(scopes.map((scope) => readEntries(db, scope, filter, size + 1)));
  return mergeNewestPage(lists, size);
}

/** Streams the audit log as JSON Lines, reading one page at a time. */
export function exportAudit(
  db: Database,
  scopes: AccessScope[],
  filter: AuditFilter,
): ReadableStream<Uint8Array> {
  let { before } = filter;
  return new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { rows, next } = await readAuditPage(db, scopes, { ...filter, before }, 1000);
      const lines = rows.map((row) => `${JSON.stringify({ ...row, at: new Date(row.at) })}\n`);
      controller.enqueue(toUtf8(lines.join("")));
      before = next;
      if (!next) controller.close();
    },
  });
}
