import type { Pool } from "pg";
import { type RateLimiterAbstract, RateLimiterMemory, RateLimiterPostgres } from "rate-limiter-flexible";
import type { Settings } from "./settings";

const FAILED_SIGN_INS_A_MINUTE = 20;

export type Limits = Record<"messages" | "reads" | "signIns" | "blobs" | "rpc", RateLimiterAbstract>;

/** Creates per-minute limiters. With a pool they count in PostgreSQL, so all instances share them. */
export function openLimits({ A2A_RATE_LIMIT, HERMES_READ_LIMIT }: Settings, pool?: Pool): Limits {
  function aMinute(keyPrefix: string, points: number): RateLimiterAbstract {
    const options = { keyPrefix, points, duration: 60 };
    return pool
      ? new RateLimiterPostgres({
          ...options,
          storeClient: pool,
          storeType: "pool",
          tableName: "rate_limits",
          tableCreated: true,
        })
      : new RateLimiterMemory(options);
  }
  return {
    messages: aMinute("messages", A2A_RATE_LIMIT),
    reads: aMinute("reads", Math.max(6000, 100 * A2A_RATE_LIMIT)),
    signIns: aMinute("sign-ins", FAILED_SIGN_INS_A_MINUTE),
    blobs: aMinute("blobs", HERMES_READ_LIMIT),
    rpc: aMinute("rpc", 10 * HERMES_READ_LIMIT),
  };
}
