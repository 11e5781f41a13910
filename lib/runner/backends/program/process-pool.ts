import { LRUCache } from "lru-cache";
import type { ToolAccess, TurnInput } from "../../backend";
import type { ProgramBackend } from "./turn-folder";

const IDLE_MS = 15 * 60_000;

/** A process that stays up between the turns of one conversation. */
export type PooledProcess = Pick<ProgramBackend, "runTurn"> & {
  /** Whether it can take this turn. If not, it is ended and a new one is started. */
  canTake(input: TurnInput): boolean;
  end(): Promise<void>;
};

/** Keeps one process for each context. Every turn carries its history, so evicting a process loses little. */
export function pooledBackend(
  maxIdle: number,
  start: (input: TurnInput, access: ToolAccess | undefined) => PooledProcess | Promise<PooledProcess>,
): ProgramBackend {
  const idle = new LRUCache<string, PooledProcess>({
    max: maxIdle,
    ttl: IDLE_MS,
    ttlAutopurge: true,
    dispose: (pooled, _, why) => why !== "delete" && void pooled.end(),
  });
  return {
    async runTurn(input, turnContext) {
      const access = await turnContext.tools?.openToProgram();
      turnContext.signal.throwIfAborted();
      const cached = idle.get(input.contextId);
      idle.delete(input.contextId);
      const reusable = cached?.canTake(input) ? cached : await cached?.end();
      const pooled = reusable ?? (await start(input, access));
      const finish = await pooled.runTurn(input, turnContext);
      idle.set(input.contextId, pooled);
      return finish;
    },
    async close() {
      await Promise.all([...idle.values()].map((pooled) => pooled.end()));
    },
  };
}
