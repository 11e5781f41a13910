import { sql } from "kysely";
import { MAX_OPEN_TURNS, type StoredTurn } from "@/lib/api/activity";
import type { SealedText } from "@/lib/protocol/box";
import type { Database } from "../db/database";
import type { Tables } from "../db/tables";

/** A runner names its open turns every three seconds, and retries at least every eight. */
const SILENT_AFTER_MS = 25_000;
/** After this long, a silent turn no longer counts as current. */
const CURRENT_FOR_MS = 86_400_000;

type Endpoint = { id: string; name: string };
type PageQuery = { before?: string; changedSince?: number; limit: number };

/** Reads the turns of some agents. Each query goes through an index, so its cost does not grow with the past. */
export class TurnReader {
  readonly #names: Map<string, string>;

  constructor(
    readonly db: Database,
    endpoints: Endpoint[],
    readonly now = Date.now(),
  ) {
    this.#names = new Map(endpoints.map(({ id, name }) => [id, name]));
  }

  /** Newest first. No index orders several agents' turns, so each one's keys are read and then merged. */
  async page(query: PageQuery): Promise<{ turns: StoredTurn[]; next?: string }> {
    const all = await Promise.all([...this.#names.keys()].map((id) => this.#readKeys(id, query)));
    const sorted = all.flat().sort((a, b) => b.started_at - a.started_at || (a.id < b.id ? 1 : -1));
    const keys = sorted.slice(0, query.limit);
    const last = keys.at(-1);
    if (!last) return { turns: [] };
    const ids = keys.map(({ id }) => id);
    const rows = await this.#select().where("id", "in", ids).execute();
    const byKey = new Map(rows.map((row) => [`${row.endpoint_id} ${row.id}`, row]));
    return {
      turns: keys.flatMap(({ endpoint_id, id }) => byKey.get(`${endpoint_id} ${id}`) ?? []).map(this.#toTurn),
      next: sorted.length > keys.length ? `${last.started_at} ${last.id}` : undefined,
    };
  }

  async open(): Promise<StoredTurn[]> {
    if (this.#names.size === 0) return [];
    const query = this.#select()
      .where("ended_at", "is", null)
      .where("alive_at", ">", this.now - CURRENT_FOR_MS);
    return (await query.limit(MAX_OPEN_TURNS).execute()).map(this.#toTurn);
  }

  async bySubject(subjects: string[], withDetail: boolean): Promise<StoredTurn[]> {
    if (this.#names.size === 0 || subjects.length === 0) return [];
    const query = this.#select()
      .where("subject", "in", subjects)
      .$if(withDetail, (each) => each.select("detail"));
    return (await query.limit(MAX_OPEN_TURNS).execute()).map(this.#toTurn);
  }

  async usage(): Promise<{ agent: string; runner: string; sealed: SealedText }[]> {
    if (this.#names.size === 0) return [];
    const rows = await this.db
      .selectFrom("turn_usage")
      .selectAll()
      .where("endpoint_id", "in", [...this.#names.keys()])
      .execute();
    return rows.map(({ endpoint_id, runner, sealed }) => ({
      agent: this.#names.get(endpoint_id) ?? "",
      runner,
      sealed: JSON.parse(sealed),
    }));
  }

  #readKeys(endpointId: string, { before, changedSince, limit }: PageQuery) {
    let query = this.db
      .selectFrom("turns")
      .select(["endpoint_id", "started_at", "id"])
      .where("endpoint_id", "=", endpointId);
    const [time, id] = before?.split(" ") ?? [];
    if (before) query = query.where(sql<boolean>`(started_at, id) < (${Number(time)}, ${id})`);
    if (changedSince !== undefined) query = query.where("changed_at", ">=", changedSince);
    // The `+ 0` makes the planner find changes by their own index, and not by a scan in start order.
    const order = changedSince === undefined ? sql`started_at` : sql`started_at + 0`;
    return query
      .orderBy(order, "desc")
      .orderBy("id", "desc")
      .limit(limit + 1)
      .execute();
  }

  #select() {
    return this.db
      .selectFrom("turns")
      .select(["endpoint_id", "id", "ended_at", "alive_at", "summary"])
      .where("endpoint_id", "in", [...this.#names.keys()]);
  }

  readonly #toTurn = (row: Row): StoredTurn => {
    // Runners could not report while the console was down, so they get their time again.
    const silentMs = Math.min(this.now - row.alive_at, 1000 * process.uptime());
    return {
      agent: this.#names.get(row.endpoint_id) ?? "",
      id: row.id,
      summary: JSON.parse(row.summary),
      detail: row.detail && JSON.parse(row.detail),
      silentSince: row.ended_at === null && silentMs > SILENT_AFTER_MS ? row.alive_at : undefined,
    };
  };
}

type Row = Pick<Tables["turns"], "endpoint_id" | "id" | "ended_at" | "alive_at" | "summary"> & {
  detail?: string;
};
