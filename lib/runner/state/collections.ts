// The journal's collections. Their names are stored, so they must not change.
import type { CollectionLimits } from "@/lib/client/store/sqlite-store";

/** Single values, such as the runner's name and its cursor. */
export const FACTS = "facts";
export const TURNS = "turns";
export const RESULTS = "results";
/** Reports that the console has not acknowledged, with one row for each run. */
export const UNSENT_REPORTS = "unsent reports";
export const HANDLED = "handled";
export const HELD = "held";
/** Replies that are still being written, or are final but not yet in the outbox. */
export const DRAFTS = "replies";
export const SENT = "sent";
export const HISTORY_LINKS = "links";
export const ORIGINAL_OWNERS = "original owners";
export const PEER_THREADS = "a2a contexts";

const MIB = 2 ** 20;

/** Collections that are not listed here are pruned by the code that writes them. */
export const JOURNAL_LIMITS: CollectionLimits = {
  [TURNS]: { rows: 100_000, bytes: 64 * MIB },
  [RESULTS]: { rows: 100_000, bytes: 64 * MIB },
  [SENT]: { rows: 10_000, bytes: 32 * MIB },
  [HELD]: { rows: 10_000, bytes: 8 * MIB },
  [HISTORY_LINKS]: { rows: 10_000, bytes: 8 * MIB },
  [PEER_THREADS]: { rows: 10_000, bytes: 8 * MIB },
};
