import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import type { Identity } from "@/lib/client/agent";
import { sealValue, unsealValue } from "@/lib/client/private-store";
import { explain } from "@/lib/network/errors";

const MIB = 2 ** 20;

/** Past these, a shelf's least recently written notes are dropped. The other shelves are pruned by their users. */
export const SHELF_LIMITS: Record<string, { notes: number; bytes: number } | undefined> = {
  turns: { notes: 100_000, bytes: 64 * MIB },
  results: { notes: 100_000, bytes: 64 * MIB },
  sent: { notes: 10_000, bytes: 32 * MIB },
  held: { notes: 10_000, bytes: 8 * MIB },
  links: { notes: 10_000, bytes: 8 * MIB },
  "a2a contexts": { notes: 10_000, bytes: 8 * MIB },
};

/** Added to the name of a file that was set aside because it cannot be read. */
export const DAMAGED = ".damaged";

class DamagedJournalError extends Error {
  override name = "DamagedJournalError";
}

const codeOf = (error: unknown): string => (error instanceof Database.SqliteError ? error.code : "");

export const isLocked = (error: unknown): boolean => codeOf(error).startsWith("SQLITE_BUSY");

export const isDamaged = (error: unknown): boolean =>
  error instanceof DamagedJournalError || /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error));

/** Opens a journal's file for this process alone, and checks that it is whole. */
export function openJournalFile(file: string): Database.Database {
  // SQLite would take an empty file for a new database, and delete its write-ahead log.
  if (existsSync(file) && statSync(file).size === 0) throw new DamagedJournalError("the file is empty");
  const db = new Database(file, { timeout: 0 });
  try {
    db.exec(`
      pragma locking_mode = exclusive; pragma journal_mode = wal; pragma synchronous = full;
      pragma journal_size_limit = ${8 * MIB};
      create table if not exists notes (shelf text, id text, sealed text not null, primary key (shelf, id));
    `);
    const cut = statSync(file).size % Number(db.pragma("page_size", { simple: true })) !== 0;
    if (cut || db.pragma("quick_check", { simple: true }) !== "ok")
      throw new DamagedJournalError("part of the file is missing or wrong");
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

/** `sealed` is missing for a deletion. */
type Write = { shelf: string; id: string; sealed?: string };

/**
 * What a runner must know after a crash, sealed to the agent's key. Only one process can have it open, and the
 * system releases it when that one dies. A write that the disk refuses is kept in memory, and made with the next.
 */
export class Journal {
  readonly file: string;
  readonly #db: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();
  readonly #unsaved = new Map<string, Write>();
  /** By shelf, the share of its limit that has been written since it was last trimmed. */
  readonly #growth = new Map<string, number>();
  readonly #saveAll: () => void;
  #syncing = true;

  constructor(
    readonly folder: string,
    networkId: string,
    readonly identity: Identity,
    readonly onNotice: (text: string) => void = () => {},
  ) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.file = join(folder, `${networkId}.sqlite`);
    this.#db = this.#open(this.file) ?? openJournalFile(this.file);
    this.#saveAll = this.#db.transaction(() => {
      for (const { shelf, id, sealed } of this.#unsaved.values())
        if (sealed === undefined)
          this.#statement("delete from notes where shelf = ? and id = ?").run(shelf, id);
        else this.#statement("insert or replace into notes values (?, ?, ?)").run(shelf, id, sealed);
    });
    this.#mergeRestored(networkId);
    for (const shelf of Object.keys(SHELF_LIMITS)) this.#trim(shelf);
  }

  /** The least recently written first. */
  ids(shelf: string): string[] {
    const query = this.#statement("select id from notes where shelf = ? order by rowid");
    const ids = new Set(query.pluck().all(shelf) as string[]);
    for (const write of this.#unsaved.values())
      if (write.shelf === shelf) ids[write.sealed === undefined ? "delete" : "add"](write.id);
    return [...ids];
  }

  get<T>(shelf: string, id: string): T | undefined {
    const unsaved = this.#unsaved.get(`${shelf} ${id}`);
    const query = this.#statement("select sealed from notes where shelf = ? and id = ?");
    const sealed = unsaved ? unsaved.sealed : (query.pluck().get(shelf, id) as string | undefined);
    return sealed === undefined ? undefined : unsealValue(this.identity, JSON.parse(sealed));
  }

  /**
   * Says whether the note was written. With `sync: false` it outlasts a crash of the process but maybe not of the
   * machine, and costs no flush.
   */
  put(shelf: string, id: string, value: unknown, { sync = true } = {}): boolean {
    const sealed = JSON.stringify(sealValue(this.identity, value));
    const saved = this.#write([{ shelf, id, sealed }], sync);
    const limit = SHELF_LIMITS[shelf];
    if (saved && limit) {
      const growth = (this.#growth.get(shelf) ?? 0) + Math.max(1 / limit.notes, sealed.length / limit.bytes);
      this.#growth.set(shelf, growth);
      if (growth > 0.1) this.#trim(shelf);
    }
    return saved;
  }

  delete(shelf: string, ids: string | string[]): void {
    this.#write(
      [ids].flat().map((id) => ({ shelf, id })),
      true,
    );
  }

  /** Writes what the disk had refused, and says whether all is on it now. */
  flush(): boolean {
    return this.#unsaved.size === 0 || this.#write([], true);
  }

  close(): void {
    if (this.#db.open) this.flush();
    this.#db.close();
  }

  #statement(query: string): Database.Statement {
    const statement = this.#statements.get(query) ?? this.#db.prepare(query);
    this.#statements.set(query, statement);
    return statement;
  }

  #write(writes: Write[], sync: boolean): boolean {
    const wasFailing = this.#unsaved.size > 0;
    for (const write of writes) this.#unsaved.set(`${write.shelf} ${write.id}`, write);
    try {
      if (sync !== this.#syncing) this.#db.pragma(`synchronous = ${sync ? "full" : "normal"}`);
      this.#syncing = sync;
      this.#saveAll();
    } catch (error) {
      if (!(error instanceof Database.SqliteError)) throw error;
      if (!wasFailing)
        this.onNotice(
          `${this.file} cannot be written: ${error.message}. Turns fail until its disk has room.`,
        );
      return false;
    }
    this.#unsaved.clear();
    if (wasFailing) this.onNotice(`${this.file} can be written again.`);
    return true;
  }

  #trim(shelf: string): void {
    const { notes, bytes } = SHELF_LIMITS[shelf] ?? {};
    const excess = this.#statement(`
      select id from (
        select id, row_number() over newest as notes, sum(octet_length(sealed)) over newest as bytes
        from notes where shelf = ? window newest as (order by rowid desc)
      ) where notes > ? or bytes > ?`);
    const ids = excess.pluck().all(shelf, notes, bytes) as string[];
    this.#growth.delete(shelf);
    if (ids.length > 0)
      this.#write(
        ids.map((id) => ({ shelf, id })),
        false,
      );
  }

  /** Gives `undefined` for a damaged file, which it sets aside. */
  #open(file: string): Database.Database | undefined {
    try {
      return openJournalFile(file);
    } catch (cause) {
      if (isLocked(cause))
        throw new Error(
          `Another runner is using ${this.folder}. Stop it, or give this one its own --state.`,
          {
            cause,
          },
        );
      if (!isDamaged(cause))
        throw new Error(`${file} cannot be opened: ${explain(cause)}. Check that its disk has room.`, {
          cause,
        });
      renameSync(file, file + DAMAGED);
      if (existsSync(`${file}-wal`)) renameSync(`${file}-wal`, `${file}${DAMAGED}-wal`);
      this.onNotice(
        `${file} is damaged (${explain(cause)}), and was moved to ${file}${DAMAGED}. The runner goes on with a new ` +
          "journal. If you have a good copy, stop the runner and put that back. Otherwise delete the damaged one.",
      );
      return undefined;
    }
  }

  /** Version 0.1.0 began a new file, `<restoredAt>-<networkId>.sqlite`, at each restore. The newest note wins. */
  #mergeRestored(networkId: string): void {
    const names = readdirSync(this.folder).filter(
      (name) => /^\d{13}-/.test(name) && name.slice(14) === `${networkId}.sqlite`,
    );
    for (const name of names.sort()) {
      const file = join(this.folder, name);
      const older = this.#open(file);
      if (!older) continue;
      const notes = older.prepare<[], Write>("select shelf, id, sealed from notes order by rowid").all();
      older.close();
      this.#write(notes, true);
      if (this.put("facts", "sinceRestoredAt", Number.parseInt(name, 10))) rmSync(file);
    }
  }
}
