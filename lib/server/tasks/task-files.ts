import { redact } from "@/lib/a2a/guards/outbound";
import type { Database } from "../db/database";
import type { Tables } from "../db/tables";

/** A credential may be split between two chunks, so this much of the earlier one is scanned again. */
const OVERLAP_BYTES = 8192;

type TaskFile = Tables["task_files"];

export const findTaskFile = (db: Database, id: string): Promise<TaskFile | undefined> =>
  db.selectFrom("task_files").selectAll().where("id", "=", id).executeTakeFirst();

async function readChunk(db: Database, id: string, position: number): Promise<Uint8Array | undefined> {
  const query = db.selectFrom("task_file_chunks").select("bytes").where("file_id", "=", id);
  return (await query.where("position", "=", position).executeTakeFirst())?.bytes;
}

export async function holdsCredential(
  db: Database,
  id: string,
  position: number,
  bytes: Uint8Array,
): Promise<boolean> {
  const before = (await readChunk(db, id, position - 1))?.subarray(-OVERLAP_BYTES) ?? new Uint8Array();
  const kinds = new Set<string>();
  // Zero bytes are dropped, so that UTF-16 text reads as ASCII.
  redact(Buffer.concat([before, bytes]).toString("latin1").replaceAll("\0", ""), kinds);
  return kinds.size > 0;
}

/** A chunk that is sent again changes nothing. */
export async function saveTaskFileChunk(
  db: Database,
  file: TaskFile,
  position: number,
  bytes: Uint8Array,
): Promise<void> {
  await db
    .insertInto("task_files")
    .values(file)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await db
    .insertInto("task_file_chunks")
    .values({ file_id: file.id, position, bytes: Buffer.from(bytes) })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export function streamTaskFile(db: Database, id: string): ReadableStream<Uint8Array> {
  let position = 0;
  return new ReadableStream({
    async pull(controller) {
      const bytes = await readChunk(db, id, position++);
      if (bytes) controller.enqueue(bytes);
      else controller.close();
    },
  });
}

export async function deleteTaskFile(db: Database, id: string): Promise<void> {
  await db.deleteFrom("task_file_chunks").where("file_id", "=", id).execute();
  await db.deleteFrom("task_files").where("id", "=", id).execute();
}

/** A result's file goes with its task, and one that was sent to a peer after the same time. */
export async function pruneTaskFiles(db: Database, retentionMs: number): Promise<void> {
  const expired = await db
    .selectFrom("task_files")
    .select("id")
    .where("created_at", "<", Math.floor(Date.now() - retentionMs))
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom("tasks").select("id").whereRef("tasks.id", "=", "task_files.task_id"))),
    )
    .execute();
  for (const { id } of expired) await deleteTaskFile(db, id);
}
