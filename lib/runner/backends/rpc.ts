import { LRUCache } from "lru-cache";
import type { Backend } from "../backend";
import type { Program } from "./process-tree";
import type { LogOptions } from "./program-log";
import { RpcWorker } from "./rpc-worker";

const MOST_IDLE = 16;
const IDLE_MS = 15 * 60_000;

/** Keeps one worker for each context. Every turn carries its history, so evicting a worker loses little. */
export function rpcBackend(program: Program & LogOptions): Backend {
  const idle = new LRUCache<string, RpcWorker>({
    max: MOST_IDLE,
    ttl: IDLE_MS,
    ttlAutopurge: true,
    dispose: (worker, _, why) => why !== "delete" && void worker.end(),
  });
  return {
    async take(assignment, workbench) {
      const { contextId } = assignment;
      const kept = idle.get(contextId);
      idle.delete(contextId);
      const worker = kept?.alive
        ? kept
        : new RpcWorker({ ...program, env: { ...program.env, HERMES_CONTEXT_ID: contextId } });
      const finish = await worker.take(assignment, workbench);
      idle.set(contextId, worker);
      return finish;
    },
    async close() {
      await Promise.all([...idle.values()].map((worker) => worker.end()));
    },
  };
}
