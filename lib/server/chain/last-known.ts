import { LRUCache } from "lru-cache";
import { ChainUnavailableError } from "@/lib/network/rpc/chain-unavailable-error";
import { raceTimeout } from "@/lib/network/timeout";
import type { NameOwner, NameOwnerLookup } from "./name-owners";
import type { ChainOutageDetector } from "./outage-detector";

/** A look-up that takes longer triggers a check for a chain outage. */
const SLOW_LOOKUP_MS = 500;
/** In an outage longer than this, look-ups fail closed instead of using the last known value. */
const MAX_AGE_MS = 24 * 3_600_000;

/**
 * Falls back to a name's last known value, but only while the whole chain is down. If the chain responds, a
 * slow look-up is awaited and a failed one rejects.
 */
export function withLastKnownFallback(lookUp: NameOwnerLookup, outage: ChainOutageDetector): NameOwnerLookup {
  const known = new LRUCache<string, { value: NameOwner; askedAt: number }>({ max: 10_000 });

  async function lookUpAndRemember(name: string, options?: { fresh: boolean }): Promise<NameOwner> {
    const askedAt = Date.now();
    const value = await lookUp(name, options);
    // A delayed result must not replace a newer one.
    if (askedAt >= (known.peek(name)?.askedAt ?? 0)) known.set(name, { value, askedAt });
    return value;
  }

  return async (name, options) => {
    if (!outage.isDown) {
      const pending = lookUpAndRemember(name, options);
      const value = await raceTimeout(SLOW_LOOKUP_MS, pending).catch(() => undefined);
      if (value) return value;
      const settled = pending.then(
        () => true,
        () => outage.check(),
      );
      if (await Promise.race([settled, outage.check()])) return pending;
    }
    const last = known.get(name);
    if (!last || Date.now() - last.askedAt > MAX_AGE_MS) throw new ChainUnavailableError();
    return last.value;
  };
}
