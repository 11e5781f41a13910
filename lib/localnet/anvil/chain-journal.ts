import Database from "better-sqlite3";
import type { Hex } from "viem";

/** One block of the local chain: a raw transaction, and the time at which it was mined. */
export type ChainJournalEntry = { block: number; time: number; raw: Hex };

/** anvil's gzipped state after `block`. It only speeds up a start: the entries are the source of truth. */
export type AnvilSnapshot = { block: number; state: Buffer };

/** The local chain's write-ahead log and metadata, in SQLite. Each write is flushed before it returns. */
export class ChainJournal {
  readonly #db: Database.Database;

  constructor(file: string) {
    this.#db = new Database(file);
    this.#db.pragma("journal_mode = WAL");
    this.#db.pragma("synchronous = FULL");
    this.#db.exec(`
      create table if not exists facts (name text primary key, json text not null);
      create table if not exists entries (block integer primary key, time integer not null, raw text not null);
      create table if not exists snapshot (id integer primary key, block integer not null, state blob not null);
    `);
  }

  read<T>(name: string): T | undefined {
    const query = this.#db.prepare<[string], string>("select json from facts where name = ?");
    const saved = query.pluck().get(name);
    return saved === undefined ? undefined : JSON.parse(saved);
  }

  write(name: string, value: unknown): void {
    this.#db.prepare("replace into facts values (?, ?)").run(name, JSON.stringify(value));
  }

  async readOrCreate<T>(name: string, create: () => T | Promise<T>): Promise<T> {
    const saved = this.read<T>(name);
    if (saved !== undefined) return saved;
    const value = await create();
    this.write(name, value);
    return value;
  }

  append(entry: ChainJournalEntry): void {
    this.#db.prepare("insert into entries values (@block, @time, @raw)").run(entry);
  }

  lastEntry(): ChainJournalEntry | undefined {
    return this.#db.prepare<[], ChainJournalEntry>("select * from entries order by block desc limit 1").get();
  }

  entriesAfter(block: number): ChainJournalEntry[] {
    return this.#db
      .prepare<[number], ChainJournalEntry>("select * from entries where block > ? order by block")
      .all(block);
  }

  snapshot(): AnvilSnapshot | undefined {
    return this.#db.prepare<[], AnvilSnapshot>("select block, state from snapshot").get();
  }

  snapshotBlock(): number {
    return this.#db.prepare<[], number>("select block from snapshot").pluck().get() ?? 0;
  }

  saveSnapshot(snapshot: AnvilSnapshot): void {
    this.#db.prepare("replace into snapshot values (1, @block, @state)").run(snapshot);
  }

  close(): void {
    this.#db.close();
  }
}
