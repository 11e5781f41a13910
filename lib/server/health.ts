import { LRUCache } from "lru-cache";
import { within } from "@/lib/network/deadline";

/** A part that takes longer to answer counts as down. */
const PROBE_TIMEOUT_MS = 3000;
/** Anyone may ask, and each probe may cost the operator. */
const REMEMBERED_MS = 500;

type State = "ok" | "down";

/** Each rejects if its part cannot be used. */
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
