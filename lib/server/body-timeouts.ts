/** A request's body is given up on when none of it has come for this long. */
export const BODY_IDLE_MS = 15_000;

/** And when it is not whole after this long, however it trickles. */
export const BODY_TOTAL_MS = 120_000;
