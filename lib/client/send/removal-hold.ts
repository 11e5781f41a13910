import { sleep } from "@/lib/network/pacing";
import { hasMember } from "@/lib/protocol/biome";
import type { Agent } from "../agent";
import { latestRevision } from "../biomes/crossings";
import { readBiomeHistory } from "../biomes/history";
import { lookUp } from "../chain-reader";
import type { Letter } from "./letter";

export type QueuedAgent = Agent & { records?: { leavers(biome: string): Promise<string[]> } };

const POLL_MS = 250;

/**
 * Delays a post while this device has a member removal queued for its biome, since that retires the biome's
 * key. Returns whether it had to wait, and rejects if the removal was abandoned.
 */
export async function waitForRemovals(
  { records, network }: QueuedAgent,
  { to, biome }: Letter,
  onHold: (obstacle: string) => void,
  signal?: AbortSignal,
): Promise<boolean> {
  let leavers: string[] = [];
  for (;;) {
    const queued = biome && records ? await records.leavers(to) : [];
    if (queued.length === 0) break;
    if (leavers.length === 0) onHold(`A member is being removed from ${to}.`);
    leavers = [...new Set([...leavers, ...queued])];
    await sleep(POLL_MS, signal);
    signal?.throwIfAborted();
  }
  if (leavers.length === 0) return false;
  const { intended } = latestRevision(await readBiomeHistory(await lookUp(network), to));
  const staying = leavers.find((name) => hasMember(intended, name));
  if (staying)
    throw new Error(
      `${staying} was not removed from ${to}, and could read this. Try again to post it anyway.`,
    );
  return true;
}
