// Translates the monitor's filter to SQL. The list, the counts, the charts and "select all" each query
// through a `TaskSelection` and add no conditions of their own, so they always agree.
import { type Expression, expressionBuilder, type SqlBool, sql } from "kysely";
import { hasEnded, TASK_STATES, type TaskState } from "@/lib/a2a/task/events";
import type { ResultPage, SearchCoverage, TaskFilter } from "@/lib/api/monitor";
import type { AccessScope } from "../auth/access-scope";
import type { Database } from "../db/database";
import type { Tables } from "../db/tables";
import { catchUpSearchIndex } from "../jobs/search-indexer";
import { splitSearchQuery } from "../search/fold";
import { matchText, type TextMatch } from "../search/match";

/** With this many matches for each requested row, scanning from the newest task beats the index. */
const SCAN_MATCH_RATIO = 20;

type TaskRow = Tables["tasks"];
type StateCount = { state: TaskState; count: number; outlasted: number };

/** The filter without its text search. The condition works on both `tasks` and `task_counts`. */
function filterCondition(scopes: AccessScope[], { caller, peer, state }: TaskFilter): Expression<SqlBool> {
  const eb = expressionBuilder<Tables, "task_counts">();
  const fullyVisible = scopes.flatMap(({ endpoint, callers }) => (callers ? [] : endpoint.id));
  const partlyVisible = scopes.flatMap(({ endpoint, callers = [] }) =>
    callers.map((each) => eb.and({ endpoint_id: endpoint.id, caller: each })),
  );
  const visible = eb.or([
    ...(fullyVisible.length > 0 ? [eb("endpoint_id", "in", fullyVisible)] : []),
    ...partlyVisible,
  ]);
  // "is true" stops the query planner from scanning an agent's tasks when the search index has few matches.
  return sql`(${eb.and([visible, eb.and({ caller, peer, state })])}) is true`;
}

/** Merges lists into one page, newest first. Pass up to `size + 1` rows a list, to detect a next page. */
export function mergeNewestPage<T extends { id: string }>(lists: T[][], size: number): ResultPage<T> {
  const all = lists.flat().sort((a, b) => (a.id < b.id ? 1 : -1));
  return { rows: all.slice(0, size), next: all.length > size ? all[size - 1]?.id : undefined };
}

export class TaskSelection {
  readonly #condition: Expression<SqlBool>;
  readonly #match: TextMatch | undefined;
  #unindexed = 0;

  private constructor(
    readonly db: Database,
    readonly scopes: AccessScope[],
    readonly filter: TaskFilter,
  ) {
    const terms = splitSearchQuery(filter.search ?? "");
    this.#condition = filterCondition(scopes, filter);
    this.#match = terms.length > 0 ? matchText(db, terms) : undefined;
  }

  /** If the filter has a search, new text is indexed first. */
  static async open(db: Database, scopes: AccessScope[], filter: TaskFilter): Promise<TaskSelection> {
    const selection = new TaskSelection(db, scopes, filter);
    if (selection.#match) selection.#unindexed = await catchUpSearchIndex(db, selection.#condition);
    return selection;
  }

  get indexStatus(): SearchCoverage {
    return this.#unindexed > 0 ? { unindexed: this.#unindexed } : {};
  }

  /** The running totals for each agent, caller, peer and state. They ignore the text search. */
  totals(): Promise<Tables["task_counts"][]> {
    const totals = this.db.selectFrom("task_counts").selectAll();
    return totals.where(this.#condition).where("count", ">", 0).execute();
  }

  /** Returns one page, newest first, starting at the filter's `before` cursor. */
  async newest(size: number): Promise<ResultPage<TaskRow>> {
    const { before, state } = this.filter;
    const match = this.#match;
    const usesIndex = match && !(await match.isCommon(SCAN_MATCH_RATIO * size));
    const query = this.#tasks(usesIndex ? match.byIndex : match?.byScan)
      .$if(before !== undefined, (each) => each.where("id", "<", before ?? ""))
      .selectAll()
      .orderBy("id", "desc")
      .limit(size + 1);
    if (usesIndex) return mergeNewestPage([await query.execute()], size);
    // One query runs for each agent and caller with such tasks, so each can scan an index newest first.
    const callers = new Map((await this.totals()).map((row) => [`${row.endpoint_id} ${row.caller}`, row]));
    const lists = [...callers.values()].map(({ endpoint_id, caller }) =>
      query.where((eb) => eb.and({ endpoint_id, caller, state })).execute(),
    );
    return mergeNewestPage(await Promise.all(lists), size);
  }

  async unfinished(): Promise<string[]> {
    const endpointIds = this.scopes.map(({ endpoint }) => endpoint.id);
    const states = TASK_STATES.filter((state) => !hasEnded(state));
    if (endpointIds.length === 0) return [];
    const rows = await this.#tasks(this.#match?.byScan)
      .select("id")
      .where("endpoint_id", "in", endpointIds)
      .where("state", "in", states)
      .execute();
    return rows.map(({ id }) => id);
  }

  /** A state may appear in several rows. Without a search, the running totals avoid a table scan. */
  async counts(): Promise<StateCount[]> {
    const query = this.#tasks(this.#match?.byIndex)
      .select(({ fn }) => ["state", fn.countAll<number>().as("count")])
      .groupBy("state");
    if (this.#match) return query.select(({ fn }) => fn.sum<number>("outlasted").as("outlasted")).execute();
    // The partial index is used only with a literal, not a bound parameter.
    const late = await query.where("outlasted", "=", sql.lit(1)).execute();
    return [
      ...(await this.totals()).map(({ state, count }) => ({ state, count, outlasted: 0 })),
      ...late.map(({ state, count }) => ({ state, count: 0, outlasted: count })),
    ];
  }

  #tasks(hasText: Expression<SqlBool> | undefined) {
    const query = this.db.selectFrom("tasks").where(this.#condition);
    return hasText ? query.where(hasText) : query;
  }
}
