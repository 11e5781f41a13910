/** A request body times out when no data has arrived for this long. */
export const BODY_IDLE_TIMEOUT_MS = 15_000;

/** A request body must be complete within this time, even if data keeps arriving. */
export const BODY_TOTAL_TIMEOUT_MS = 120_000;
