import type { Pool } from "pg";
import { type RateLimiterAbstract, RateLimiterMemory, RateLimiterPostgres } from "rate-limiter-flexible";
import type { ServerSettings } from "../config/settings";

const MAX_FAILED_SIGN_INS_PER_MINUTE = 20;

export type RateLimiters = Record<"messages" | "reads" | "signIns" | "blobs" | "rpc", RateLimiterAbstract>;

/** Creates per-minute limiters. With a pool they count in PostgreSQL, so all instances share them. */
export function createRateLimiters(
  { A2A_RATE_LIMIT, HERMES_READ_LIMIT }: ServerSettings,
  pool?: Pool,
): RateLimiters {
  function perMinute(keyPrefix: string, points: number): RateLimiterAbstract {
    const options = { keyPrefix, points, duration: 60 };
    if (!pool) return new RateLimiterMemory(options);
    const store = { storeClient: pool, storeType: "pool", tableName: "rate_limits", tableCreated: true };
    return new RateLimiterPostgres({ ...options, ...store });
  }
  return {
    messages: perMinute("messages", A2A_RATE_LIMIT),
    reads: perMinute("reads", Math.max(6000, 100 * A2A_RATE_LIMIT)),
    signIns: perMinute("sign-ins", MAX_FAILED_SIGN_INS_PER_MINUTE),
    blobs: perMinute("blobs", HERMES_READ_LIMIT),
    rpc: perMinute("rpc", 10 * HERMES_READ_LIMIT),
  };
}
