import { LRUCache } from "lru-cache";
import type { Backend } from "../backend";
import type { Program } from "./program/process-tree";
import { RpcWorker } from "./program/rpc-worker";

const MAX_IDLE_WORKERS = 16;
const IDLE_MS = 15 * 60_000;

/** Keeps one worker for each context. Every turn carries its history, so evicting a worker loses little. */
export function rpcBackend(program: Program): Backend {
  const idle = new LRUCache<string, RpcWorker>({
    max: MAX_IDLE_WORKERS,
    ttl: IDLE_MS,
    ttlAutopurge: true,
    dispose: (worker, _, why) => why !== "delete" && void worker.end(),
  });
  return {
    async runTurn(input, turnContext) {
      const { contextId } = input;
      const cached = idle.get(contextId);
      idle.delete(contextId);
      const env = { ...program.env, HERMES_CONTEXT_ID: contextId };
      const worker = cached?.alive ? cached : new RpcWorker({ ...program, env });
      const finish = await worker.runTurn(input, turnContext);
      idle.set(contextId, worker);
      return finish;
    },
    async close() {
      await Promise.all([...idle.values()].map((worker) => worker.end()));
    },
  };
}
