import { LRUCache } from "lru-cache";
import { raceTimeout } from "@/lib/network/timeout";

const PROBE_TIMEOUT_MS = 3000;
/** Results are cached because the route is public and each probe may cost the operator. */
const CACHE_MS = 500;

type State = "ok" | "down";

/** Each probe rejects if its component is unusable. */
type Probes = Record<"database" | "chain" | "blobs", () => Promise<unknown>>;

export type HealthReport = Record<"status" | keyof Probes, State>;

export function createHealthCheck(probes: Probes): () => Promise<HealthReport> {
  const states = new LRUCache<keyof Probes, Promise<State>>({
    max: 3,
    ttl: CACHE_MS,
    async memoMethod(component) {
      const probing = probes[component]().then(
        () => true,
        () => false,
      );
      return (await raceTimeout(PROBE_TIMEOUT_MS, probing)) ? "ok" : "down";
    },
  });
  return async () => {
    const [database, chain, blobs] = await Promise.all([
      states.memo("database"),
      states.memo("chain"),
      states.memo("blobs"),
    ]);
    return { status: [database, chain, blobs].includes("down") ? "down" : "ok", database, chain, blobs };
  };
}
