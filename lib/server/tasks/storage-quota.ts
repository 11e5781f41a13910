import { hasEnded } from "@/lib/a2a/task/events";
import type { TaskBatch } from "./batch";
import type { TaskOwner } from "./task";

/** The disk space that one caller's unfinished tasks may use. */
export const MAX_UNFINISHED_BYTES = 64 * 2 ** 20;

export type QuotaRefusal = "too much unfinished" | "too much stored";

/** A caller at a limit cannot send more messages. Workers' output is always accepted. */
export async function checkStorageQuota(
  batch: TaskBatch,
  owner: TaskOwner,
  maxBytes = Infinity,
): Promise<QuotaRefusal | undefined> {
  let [stored, unfinished] = [0, 0];
  for (const { state, bytes } of await batch.bytesByState(owner)) {
    stored += bytes;
    if (!hasEnded(state)) unfinished += bytes;
  }
  if (stored >= maxBytes) return "too much stored";
  return unfinished >= MAX_UNFINISHED_BYTES ? "too much unfinished" : undefined;
}
