import { LRUCache } from "lru-cache";
import { within } from "@/lib/network/deadline";

const PROBE_TIMEOUT_MS = 3000;
/** Results are cached because the route is public and each probe may cost the operator. */
const REMEMBERED_MS = 500;

type State = "ok" | "down";

/** Each probe rejects if its component is unusable. */
type Probes = Record<"database" | "chain" | "blobs", () => Promise<unknown>>;

export type Health = Record<"status" | keyof Probes, State>;

export function healthCheck(probes: Probes): () => Promise<Health> {
  const states = new LRUCache<keyof Probes, Promise<State>>({
    max: 3,
    ttl: REMEMBERED_MS,
    async memoMethod(part) {
      const probing = probes[part]().then(
        () => true,
        () => false,
      );
      return (await within(PROBE_TIMEOUT_MS, probing)) ? "ok" : "down";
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
