import { sleep } from "@/lib/network/retry";
import { hasMember } from "@/lib/protocol/biome";
import type { Agent } from "../agent";
import { latestBiomeRevision } from "../biomes/conflicts";
import { readBiomeHistory } from "../biomes/history";
import { getPinnedReader } from "../chain/chain-reader";
import { ConflictError } from "../chain/record-versions";
import type { OutgoingMessage } from "./outgoing-message";

export type AgentWithRecordQueue = Agent & {
  records?: { pendingRemovals(biome: string): Promise<string[]> };
};

const POLL_MS = 250;

/**
 * Delays a post while this device has a member removal queued for its biome, since that retires the biome's
 * key. Returns whether it had to wait, and rejects if the removal was abandoned.
 */
export async function waitForRemovals(
  { records, network }: AgentWithRecordQueue,
  { to, biome }: OutgoingMessage,
  onWait: (obstacle: string) => void,
  signal?: AbortSignal,
): Promise<boolean> {
  let leavers: string[] = [];
  for (;;) {
    const queued = biome && records ? await records.pendingRemovals(to) : [];
    if (queued.length === 0) break;
    if (leavers.length === 0) onWait(`A member is being removed from ${to}.`);
    leavers = [...new Set([...leavers, ...queued])];
    await sleep(POLL_MS, signal);
    signal?.throwIfAborted();
  }
  if (leavers.length === 0) return false;
  const { intended } = latestBiomeRevision(await readBiomeHistory(await getPinnedReader(network), to));
  const stillMember = leavers.find((name) => hasMember(intended, name));
  if (stillMember)
    throw new ConflictError(
      `${stillMember} was not removed from ${to}, and could read this. Try again to post it anyway.`,
    );
  return true;
}
