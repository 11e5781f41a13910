import type { ArtifactChunk } from "@/lib/a2a/guards/turn-output";
import type { TaskBatch } from "./batch";
import { unsealEvents } from "./sealed-fields";
import { readTaskEvents, type StoredTask } from "./task";

/** Reads, from the task's events, the chunks of each artifact that the guard is still withholding. */
export async function readPendingChunks(
  { db, secret }: Pick<TaskBatch, "db" | "secret">,
  { id, record: { lease } }: StoredTask,
): Promise<Map<string, ArtifactChunk[]>> {
  const chunks = new Map<string, ArtifactChunk[]>();
  for (const stored of await readTaskEvents(db, id, lease?.pendingAfter)) {
    if (!("artifact" in stored) || !lease?.pending?.includes(stored.artifact.artifactId)) continue;
    const { artifactId } = stored.artifact;
    const earlier = (stored.type === "chunk" && stored.append && chunks.get(artifactId)) || [];
    for (const event of unsealEvents(secret, [stored]))
      if (event.type === "chunk") earlier.push({ artifact: event.artifact, append: event.append });
    chunks.set(artifactId, earlier);
  }
  return chunks;
}
