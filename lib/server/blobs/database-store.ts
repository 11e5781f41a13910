import type { BlobStore } from "@/lib/network/network";
import { BlobMissingError } from "@/lib/network/storage/blobs";
import { computeRootAsync, type Root } from "@/lib/protocol/root";
import type { Database } from "../db/database";
import { NO_LEASE, type Tables } from "../db/tables";

type BlobRow = Tables["blobs"];

/** The local network's blob store. */
export function databaseBlobStore(db: Database): BlobStore {
  return {
    async upload(bytes) {
      const root = await computeRootAsync(bytes);
      await saveBlob(db, { root, bytes, state: "kept", due_at: null });
      return root;
    },
    async download(root) {
      const row = await findBlob(db, root);
      if (!row) throw new BlobMissingError();
      return row.bytes;
    },
  };
}

/** An existing blob keeps its state. */
export async function saveBlob(
  db: Database,
  { bytes, ...row }: Pick<BlobRow, "root" | "bytes" | "state" | "due_at">,
): Promise<void> {
  const content = { size: bytes.length, bytes: Buffer.from(bytes) };
  await db
    .insertInto("blobs")
    .values({ ...row, ...content, ...NO_LEASE, checks: 0, created_at: Date.now(), used_at: Date.now() })
    // Blobs with the same root differ only in trailing zeros. The shortest is the original.
    .onConflict((conflict) =>
      conflict.column("root").doUpdateSet(content).where("blobs.size", ">", bytes.length),
    )
    .execute();
}

export const findBlob = (db: Database, root: Root): Promise<BlobRow | undefined> =>
  db.selectFrom("blobs").selectAll().where("root", "=", root).executeTakeFirst();

/** Counts the roots that are stored here, and so need no upload or download. */
export async function countStoredBlobs(db: Database, roots: Root[]): Promise<number> {
  if (roots.length === 0) return 0;
  const rows = db.selectFrom("blobs").select("root").where("root", "in", roots);
  return (await rows.where("state", "!=", "pending").execute()).length;
}
