import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import type { Identity } from "@/lib/client/agent";
import { sealValue, unsealValue } from "@/lib/client/private-store";

/**
 * What a runner must know after a crash, sealed to the agent's key. Each write has reached the disk when it
 * returns. Only one process can have it open, and the system releases it when that one dies.
 */
export class Journal {
  readonly #db: Database.Database;

  constructor(
    readonly folder: string,
    networkId: string,
    readonly identity: Identity,
  ) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.#db = new Database(join(folder, `${networkId}.sqlite`), { timeout: 0 });
    try {
      this.#db.exec(`
        pragma locking_mode = exclusive; pragma journal_mode = wal; pragma synchronous = full;
        create table if not exists notes (shelf text, id text, sealed text not null, primary key (shelf, id));
      `);
    } catch (cause) {
      this.#db.close();
      if (!(cause instanceof Database.SqliteError) || cause.code !== "SQLITE_BUSY") throw cause;
      throw new Error(`Another runner is using ${folder}. Stop it, or raise its --concurrency.`, { cause });
    }
  }

  ids(shelf: string): string[] {
    const query = "select id from notes where shelf = ? order by rowid";
    return this.#db.prepare<[string], string>(query).pluck().all(shelf);
  }

  get<T>(shelf: string, id: string): T | undefined {
    const query = "select sealed from notes where shelf = ? and id = ?";
    const sealed = this.#db.prepare<[string, string], string>(query).pluck().get(shelf, id);
    return sealed === undefined ? undefined : unsealValue(this.identity, JSON.parse(sealed));
  }

  put(shelf: string, id: string, value: unknown): void {
    this.#db
      .prepare("insert into notes values (?, ?, ?) on conflict do update set sealed = excluded.sealed")
      .run(shelf, id, JSON.stringify(sealValue(this.identity, value)));
  }

  delete(shelf: string, id: string): void {
    this.#db.prepare("delete from notes where shelf = ? and id = ?").run(shelf, id);
  }

  /** A value that is made at the first start. */
  async fact<T>(name: string, make: () => T | Promise<T>): Promise<T> {
    const value = this.get<T>("facts", name) ?? (await make());
    this.put("facts", name, value);
    return value;
  }

  close(): void {
    this.#db.close();
  }
}
