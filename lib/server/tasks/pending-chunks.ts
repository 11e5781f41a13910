import type { Chunk } from "@/lib/a2a/turn-output";
import type { Batch } from "./batch";
import { unsealEvents } from "./sealed-fields";
import { readEvents, type Task } from "./task";

/** Reads, from the task's events, the chunks of each artifact that the guard is still withholding. */
export async function readPendingChunks(
  { db, secret }: Pick<Batch, "db" | "secret">,
  { id, life: { hold } }: Task,
): Promise<Map<string, Chunk[]>> {
  const chunks = new Map<string, Chunk[]>();
  for (const stored of await readEvents(db, id, hold?.pendingAfter)) {
    if (!("artifact" in stored) || !hold?.pending?.includes(stored.artifact.artifactId)) continue;
    const { artifactId } = stored.artifact;
    const earlier = (stored.type === "chunk" && stored.append && chunks.get(artifactId)) || [];
    for (const event of unsealEvents(secret, [stored]))
      if (event.type === "chunk") earlier.push({ artifact: event.artifact, append: event.append });
    chunks.set(artifactId, earlier);
  }
  return chunks;
}
