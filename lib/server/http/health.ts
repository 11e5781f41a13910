import { LRUCache } from "lru-cache";
import type { HealthReport } from "@/lib/api/network";
import { raceTimeout } from "@/lib/network/timeout";

const PROBE_TIMEOUT_MS = 3000;
/** Results are cached because the route is public and each probe may cost the operator. */
const CACHE_MS = 500;

/** Each probe rejects if its component is unusable. */
type Probes = Record<Exclude<keyof HealthReport, "status">, () => Promise<unknown>>;

export function createHealthCheck(probes: Probes): () => Promise<HealthReport> {
  const states = new LRUCache<keyof Probes, Promise<HealthReport["status"]>>({
    max: 3,
    ttl: CACHE_MS,
    async memoMethod(component) {
      const probing = probes[component]().then(() => "ok" as const);
      return (await raceTimeout(PROBE_TIMEOUT_MS, probing).catch(() => undefined)) ?? "down";
    },
  });
  return async () => {
    const probing = [states.memo("database"), states.memo("chain"), states.memo("blobs")] as const;
    const [database, chain, blobs] = await Promise.all(probing);
    return { status: [database, chain, blobs].includes("down") ? "down" : "ok", database, chain, blobs };
  };
}
