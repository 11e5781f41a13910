import { BlobMissingError } from "@/lib/network/blobs";
import type { BlobStore } from "@/lib/network/network";
import { type Root, rootOf } from "@/lib/protocol/root";
import type { Database } from "./database";

export function databaseBlobs(db: Database): BlobStore {
  return {
    async upload(bytes) {
      const root = rootOf(bytes);
      const content = { size: bytes.length, bytes: Buffer.from(bytes) };
      await db
        .insertInto("blobs")
        .values({ root, created_at: Date.now(), ...content })
        // Copies with one root differ only in trailing zeros. The shortest is the document itself.
        .onConflict((conflict) =>
          conflict.column("root").doUpdateSet(content).where("blobs.size", ">", bytes.length),
        )
        .execute();
      return root;
    },
    async download(root) {
      const bytes = await findBlob(db, root);
      if (!bytes) throw new BlobMissingError();
      return bytes;
    },
  };
}

export async function findBlob(db: Database, root: Root): Promise<Uint8Array | undefined> {
  return (await db.selectFrom("blobs").select("bytes").where("root", "=", root).executeTakeFirst())?.bytes;
}
