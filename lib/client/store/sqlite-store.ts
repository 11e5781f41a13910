import Database from "better-sqlite3";
import type { Identity } from "../agent";
import { type ChunkStore, memoryChunkStore } from "./chunk-store";
import { folderChunkStore } from "./folder-chunk-store";
import { getOrCreate } from "./get-or-create";
import { KeyedQueue } from "./keyed-queue";
import { acquireLock } from "./process-lock";
import { type SealedStore, type StoreWriteOptions, sealValue, unsealValue } from "./sealed-store";
import { openMemoryDatabase } from "./sqlite-file";

/** Limits by collection. Beyond them, the least recently written rows are evicted. */
export type CollectionLimits = Record<string, { rows: number; bytes: number } | undefined>;

/** A row as it is stored. `shelf` is the column for the collection. `sealed` is missing for a deletion. */
export type StoredRow = { shelf: string; id: string; sealed?: string };

type SqliteStoreOptions = {
  limits?: CollectionLimits;
  /** Whether other processes may have the file open. */
  shared?: boolean;
  /** Called when writes begin to fail, and with no error when they work again. */
  onWritable?(error?: Error): void;
};

/** Whether each connection currently fsyncs its commits. Several stores may share a connection. */
const fsyncEnabled = new WeakMap<Database.Database, boolean>();

/** The `SealedStore` for Node. A failed write is kept in memory, and retried with the next write. */
export class SqliteStore implements SealedStore {
  readonly locksAreShared = true;
  readonly chunks: ChunkStore;
  readonly #db: Database.Database;
  readonly #options: SqliteStoreOptions;
  readonly #statements = new Map<string, Database.Statement>();
  readonly #unsaved = new Map<string, StoredRow>();
  readonly #queue = new KeyedQueue();
  readonly #saveAll: Database.Transaction<() => void>;

  static inMemory = (identity: Identity): SqliteStore => new SqliteStore(openMemoryDatabase(), identity);

  constructor(
    db: Database.Database,
    readonly identity: Identity,
    options: SqliteStoreOptions = {},
  ) {
    this.#db = db;
    this.chunks = db.memory ? memoryChunkStore() : folderChunkStore(`${db.name}.chunks`);
    this.#options = options;
    this.#saveAll = db.transaction(() => {
      for (const { shelf, id, sealed } of this.#unsaved.values())
        if (sealed === undefined)
          this.#statement("delete from notes where shelf = ? and id = ?").run(shelf, id);
        else this.#statement("insert or replace into notes values (?, ?, ?)").run(shelf, id, sealed);
    });
  }

  get file(): string {
    return this.#db.name;
  }

  /** The least recently written first. */
  ids(collection: string): string[] {
    const query = this.#statement("select id from notes where shelf = ? order by rowid");
    const ids = new Set(query.pluck().all(collection) as string[]);
    for (const row of this.#unsaved.values())
      if (row.shelf === collection) ids[row.sealed === undefined ? "delete" : "add"](row.id);
    return [...ids];
  }

  get<T>(collection: string, id: string): T | undefined {
    const unsaved = this.#unsaved.get(`${collection} ${id}`);
    const query = this.#statement("select sealed from notes where shelf = ? and id = ?");
    const sealed = unsaved ? unsaved.sealed : (query.pluck().get(collection, id) as string | undefined);
    return sealed === undefined ? undefined : unsealValue(this.identity, JSON.parse(sealed));
  }

  put(collection: string, id: string, value: unknown, options?: StoreWriteOptions): boolean {
    return this.putAll(collection, [[id, value]], options);
  }

  /** Writes values by their ids, in one transaction. */
  putAll(collection: string, values: (readonly [string, unknown])[], options?: StoreWriteOptions): boolean {
    const rows = values.map(([id, value]) => ({
      shelf: collection,
      id,
      sealed: JSON.stringify(sealValue(this.identity, value)),
    }));
    const saved = this.write(rows, options);
    const bytes = rows.reduce((sum, { sealed }) => sum + sealed.length, 0);
    const limit = this.#options.limits?.[collection];
    // Trim at random, so that short-lived processes do too: on average once per twentieth of the limit.
    if (saved && limit && Math.random() < 20 * Math.max(rows.length / limit.rows, bytes / limit.bytes))
      this.trim(collection);
    return saved && !this.#db.memory;
  }

  delete(collection: string, ids: string | string[], options?: StoreWriteOptions): void {
    const rows = [ids].flat().map((id) => ({ shelf: collection, id }));
    this.write(rows, options);
  }

  withLock<T>(name: string, work: () => Promise<T>): Promise<T> {
    return this.#queue.run(name, async () => {
      const release = this.#options.shared ? await this.#acquire(name) : undefined;
      return work().finally(() => {
        if (!release) return;
        this.#setSync(false);
        release();
      });
    });
  }

  /** Writes already sealed rows in one transaction, and returns whether it succeeded. */
  write(rows: StoredRow[], { sync = true }: StoreWriteOptions = {}): boolean {
    const wasFailing = this.#unsaved.size > 0;
    for (const row of rows) this.#unsaved.set(`${row.shelf} ${row.id}`, row);
    try {
      this.#setSync(sync);
      this.#saveAll.immediate();
    } catch (error) {
      if (!(error instanceof Database.SqliteError)) throw error;
      if (!wasFailing) this.#options.onWritable?.(error);
      return false;
    }
    this.#unsaved.clear();
    if (wasFailing) this.#options.onWritable?.();
    return true;
  }

  /** Evicts the rows beyond a collection's limit. */
  trim(collection: string): void {
    const { rows, bytes } = this.#options.limits?.[collection] ?? {};
    const excess = this.#statement(`
      select id from (
        select id, row_number() over newest as notes, sum(octet_length(sealed)) over newest as bytes
        from notes where shelf = ? window newest as (order by rowid desc)
      ) where notes > ? or bytes > ?`);
    const ids = excess.pluck().all(collection, rows, bytes) as string[];
    if (ids.length > 0) this.delete(collection, ids, { sync: false });
  }

  /** Retries failed writes, and returns whether everything is now on disk. */
  flush(): boolean {
    return this.#unsaved.size === 0 || this.write([]);
  }

  close(): void {
    if (this.#db.open) this.flush();
    this.#db.close();
  }

  /** Returns no lock on a full disk, where other processes cannot see this one's writes anyway. */
  async #acquire(name: string): Promise<(() => void) | undefined> {
    this.#setSync(false);
    return acquireLock(this.#db, name).catch((error: unknown) => {
      if (error instanceof Database.SqliteError && /^SQLITE_(FULL|IOERR|CANTOPEN|READONLY)/.test(error.code))
        return undefined;
      throw error;
    });
  }

  #setSync(sync: boolean): void {
    if (sync !== fsyncEnabled.get(this.#db)) this.#db.pragma(`synchronous = ${sync ? "full" : "normal"}`);
    fsyncEnabled.set(this.#db, sync);
  }

  #statement(query: string): Database.Statement {
    return getOrCreate(this.#statements, query, () => this.#db.prepare(query));
  }
}
