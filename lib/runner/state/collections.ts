// The journal's collections. Their names are stored, so they must not change.
import type { CollectionLimits } from "@/lib/client/store/sqlite-store";

/** Single values, such as the runner's name and its cursor. */
export const METADATA_COLLECTION = "facts";
export const TURNS_COLLECTION = "turns";
/** The offers of the running turns that a restart can pick up. */
export const RESUMABLE_TURNS = "resumable turns";
/** The records for Activity that are open, or that the console does not have yet. */
export const TURN_RECORDS = "turn records";
export const RESULTS_COLLECTION = "results";
/** Reports that the console has not acknowledged, with one row for each run. */
export const UNSENT_REPORTS = "unsent reports";
export const HANDLED_MESSAGES = "handled";
export const HELD_MESSAGES = "held";
/** Replies that are still being written, or are final but not yet in the outbox. */
export const REPLY_DRAFTS = "replies";
export const SENT_REPLIES = "sent";
export const HISTORY_LINKS = "links";
export const ORIGINAL_OWNERS = "original owners";
export const PEER_THREADS = "a2a contexts";

const MIB = 2 ** 20;

/** Collections that are not listed here are pruned by the code that writes them. */
export const JOURNAL_LIMITS: CollectionLimits = {
  [TURNS_COLLECTION]: { rows: 100_000, bytes: 64 * MIB },
  [RESULTS_COLLECTION]: { rows: 100_000, bytes: 64 * MIB },
  [TURN_RECORDS]: { rows: 100_000, bytes: 128 * MIB },
  [SENT_REPLIES]: { rows: 10_000, bytes: 32 * MIB },
  [HELD_MESSAGES]: { rows: 10_000, bytes: 8 * MIB },
  [HISTORY_LINKS]: { rows: 10_000, bytes: 8 * MIB },
  [PEER_THREADS]: { rows: 10_000, bytes: 8 * MIB },
};
