import { randomUUID } from "node:crypto";
import { type RawBuilder, sql, type UpdateObject } from "kysely";
import type { Database } from "../db/database";
import { type JobTable, NO_LEASE, PRIMARY_KEYS, type Tables } from "../db/tables";

/** If an instance dies, another takes over its jobs after this long. */
export const LEASE_MS = 5000;

export type JobQueue<Table extends JobTable> = {
  db: Database;
  now(): number;
  table: Table;
  /** A further SQL condition that a due row must meet. */
  condition?: RawBuilder<unknown>;
  /** Rows are taken in the order of this column, and then of their due time. */
  priority?: keyof Tables[Table] & string;
};

/** The values of a row's primary key. */
type JobKey = Record<string, string>;

const isClaimable = <Table extends JobTable>({ condition = sql`true` }: JobQueue<Table>, now: number) =>
  sql`due_at <= ${now} and busy_until <= ${now} and (${condition})`;

/** Lists the jobs that are due and not leased. Other instances list the same ones, so each must be claimed. */
export async function findDueJobs<T extends JobTable>(queue: JobQueue<T>, limit: number): Promise<JobKey[]> {
  const { db, now, table, priority = "due_at" } = queue;
  const { rows } = await sql<JobKey>`
    select ${sql.join(PRIMARY_KEYS[table].map((column) => sql.ref(column)))} from ${sql.table(table)}
    where ${isClaimable(queue, now())} order by ${sql.ref(priority)}, due_at limit ${limit}`.execute(db);
  return rows;
}

/**
 * One instance's exclusive right to run a job, until `busy_until`. Each write through it requires that the
 * row still has this lease's id, so a holder that has been replaced cannot overwrite its successor.
 */
export class JobLease<Table extends JobTable> {
  private constructor(
    readonly queue: JobQueue<Table>,
    /** The row as it was when claimed. */
    readonly row: Tables[Table],
    readonly isHeld: RawBuilder<boolean>,
  ) {}

  /** Claims a job with one conditional write. Returns undefined if it is leased, or no longer due. */
  static async claim<Table extends JobTable>(
    queue: JobQueue<Table>,
    key: JobKey,
  ): Promise<JobLease<Table> | undefined> {
    const [id, now] = [randomUUID(), queue.now()];
    const columns = Object.entries(key).map(([column, value]) => sql`${sql.ref(column)} = ${value}`);
    const hasKey = sql.join(columns, sql` and `);
    const { rows } = await sql<Tables[Table]>`
      update ${sql.table(queue.table)} set lease = ${id}, busy_until = ${now + LEASE_MS}
      where ${hasKey} and ${isClaimable(queue, now)} returning *`.execute(queue.db);
    return rows[0] && new JobLease(queue, rows[0], sql`${hasKey} and lease = ${id}`);
  }

  /** Like `renew` and `release`, this writes nothing and returns false if the lease has been lost. */
  update(changes: UpdateObject<Tables, Table>): Promise<boolean> {
    return this.#write(changes);
  }

  renew(): Promise<boolean> {
    return this.#write({ busy_until: this.queue.now() + LEASE_MS });
  }

  /** Stores the job's outcome and ends the lease. The job runs again unless `due_at` is moved or cleared. */
  release(changes?: UpdateObject<Tables, Table>, transaction?: Database): Promise<boolean> {
    return this.#write({ ...changes, ...NO_LEASE }, transaction);
  }

  async #write(changes: object, db = this.queue.db): Promise<boolean> {
    const table: JobTable = this.queue.table;
    const { numUpdatedRows } = await db.updateTable(table).set(changes).where(this.isHeld).executeTakeFirst();
    return numUpdatedRows > 0n;
  }
}
