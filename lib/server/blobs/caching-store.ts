import { sql } from "kysely";
import { LRUCache } from "lru-cache";
import type { BlobStore } from "@/lib/network/network";
import { backoffDelay } from "@/lib/network/retry";
import { computeRootAsync, type Root } from "@/lib/protocol/root";
import type { Database } from "../db/database";
import { JobWorker } from "../jobs/job-worker";
import type { JobLease } from "../jobs/lease";
import { findBlob, saveBlob } from "./database-store";

const HOUR_MS = 3_600_000;
/** An unpaid, and so unacknowledged, upload is kept this long for its sender to retry. */
const UNPAID_RETENTION_MS = 24 * HOUR_MS;
/** `used_at` is updated at most this often, so that most reads need no write. */
const TOUCH_INTERVAL_MS = 60_000;
const CHECK_BACKOFF = { firstMs: 2000, maxMs: HOUR_MS, factor: 1.5 };

type CachingStoreOptions = { cacheBytes: number; onError(error: unknown): void; now?(): number };

/** Wraps a storage network. It keeps each upload until the network serves it, and caches downloads. */
export class CachingBlobStore implements BlobStore {
  readonly #now: () => number;
  readonly #uploads: JobWorker<"blobs">;
  /** Concurrent reads of one root share a download. */
  readonly #downloads = new LRUCache<Root, Uint8Array>({
    max: 4096,
    ignoreFetchAbort: true,
    fetchMethod: (root) => this.#fetch(root),
  });
  #needsEviction = true;

  constructor(
    readonly db: Database,
    readonly network: BlobStore,
    readonly options: CachingStoreOptions,
  ) {
    this.#now = options.now ?? Date.now;
    this.#uploads = new JobWorker({
      db,
      now: this.#now,
      table: "blobs",
      concurrency: 16,
      run: (lease, signal) => this.#checkUpload(lease, signal).finally(() => lease.release()),
      onError: options.onError,
    });
  }

  readonly upload = async (bytes: Uint8Array): Promise<Root> => {
    const root = await computeRootAsync(bytes);
    await saveBlob(this.db, { root, bytes, state: "pending", due_at: this.#now() + TOUCH_INTERVAL_MS });
    const state = (await findBlob(this.db, root))?.state;
    if (state !== "sent" && state !== "cached") await this.#send(root, bytes);
    return root;
  };

  readonly download = async (root: Root): Promise<Uint8Array> => {
    const row = await findBlob(this.db, root);
    if (!row) return this.#downloads.forceFetch(root).finally(() => this.#downloads.delete(root));
    if (row.state === "cached" && this.#now() - row.used_at > TOUCH_INTERVAL_MS)
      await this.#update(root).set({ used_at: this.#now() }).execute();
    return row.bytes;
  };

  /** Rechecks the uploads that the network does not serve yet, and resumes those that were paid for. */
  async checkUploads(): Promise<void> {
    await this.#uploads.startDue();
    await this.#uploads.idle();
  }

  /** Evicts the least recently used cached blobs until the rest fit in `cacheBytes`. */
  async evict(): Promise<void> {
    if (!this.#needsEviction) return;
    this.#needsEviction = false;
    await sql`
      delete from blobs where state = 'cached' and root in (
        select root from (
          select root, sum(size) over (order by used_at desc, size desc, root desc) as total
          from blobs where state = 'cached'
        ) as newest_first where total > cast(${Math.floor(this.options.cacheBytes)} as bigint)
      )`.execute(this.db);
  }

  #update(root: Root) {
    return this.db.updateTable("blobs").where("root", "=", root);
  }

  async #send(root: Root, bytes: Uint8Array): Promise<void> {
    await this.network.upload(bytes);
    const pending = this.#update(root).where("state", "=", "pending");
    await pending.set({ state: "sent", checks: 0, due_at: this.#now() }).execute();
  }

  async #fetch(root: Root): Promise<Uint8Array> {
    const bytes = await this.network.download(root);
    await saveBlob(this.db, { root, bytes, state: "cached", due_at: null });
    this.#needsEviction = true;
    return bytes;
  }

  async #checkUpload(lease: JobLease<"blobs">, signal: AbortSignal): Promise<void> {
    const { db } = this;
    const { root, bytes, state, created_at, checks } = lease.row;
    // The next check is scheduled first, so that the back-off also applies if this one throws.
    const due_at = this.#now() + Math.round(backoffDelay(checks, CHECK_BACKOFF));
    await lease.update({ checks: checks + 1, due_at });
    const served = await this.network.download(root).catch(() => undefined);
    if (signal.aborted) return;
    if (served) {
      await this.#update(root).set({ state: "cached", due_at: null, used_at: this.#now() }).execute();
      await db.deleteFrom("payments").where("root", "=", root).execute();
      this.#needsEviction = true;
    } else if (await db.selectFrom("payments").select("root").where("root", "=", root).executeTakeFirst())
      await this.#send(root, bytes);
    else if (state === "pending" && this.#now() - created_at > UNPAID_RETENTION_MS)
      await db.deleteFrom("blobs").where("root", "=", root).where("state", "=", "pending").execute();
  }
}
