import { anonymousClient } from "@/lib/api/client";
import { type Heartbeat, MAX_HEARTBEAT_BATCH, type RunnerRoster, runnerApi } from "@/lib/api/runners";
import type { ConsoleConnection } from "@/lib/client/chain/connection";

/** Returns `undefined` if the heartbeat was not taken, and must be sent by itself. */
export type SendInBatch = (name: string, heartbeat: Heartbeat) => Promise<RunnerRoster | undefined>;

type Queued = {
  name: string;
  heartbeat: Heartbeat;
  resolve(roster?: RunnerRoster): void;
  reject(error: unknown): void;
};

const COLLECT_MS = 20;
const TIMEOUT_MS = 10_000;

/** Sends the heartbeats that a fleet's agents make together in one request. */
export function createHeartbeatBatcher({ url, session }: ConsoleConnection): SendInBatch {
  const queue: Queued[] = [];

  async function flush(): Promise<void> {
    const batch = queue.splice(0, MAX_HEARTBEAT_BATCH);
    if (queue.length > 0) void flush();
    if (batch.length === 1) return batch[0]?.resolve();
    try {
      const body = { heartbeats: batch.map(({ name, heartbeat }) => ({ name, heartbeat })) };
      const request = { body, token: session.token, signal: AbortSignal.timeout(TIMEOUT_MS) };
      const { rosters } = await anonymousClient(url)(runnerApi.heartbeats, request);
      for (const [index, { resolve }] of batch.entries()) resolve(rosters[index] ?? undefined);
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }

  return (name, heartbeat) =>
    new Promise((resolve, reject) => {
      if (queue.push({ name, heartbeat, resolve, reject }) === 1) setTimeout(flush, COLLECT_MS);
    });
}
