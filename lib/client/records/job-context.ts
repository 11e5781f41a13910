import type { RecordUpdate } from "@/lib/network/ens/write-records";
import type { Agent, Identity } from "../agent";
import type { PinnedReader } from "../chain/pinned-reader";
import type { RecordWarning } from "./warning";

/** A write's progress. It is plain data, so the write can be resumed after a reload. */
export type RecordJobState = {
  /** The updates last given to the wallet, saved before sending. They were prepared at block `head`. */
  attempt?: { updates: RecordUpdate[]; head: number };
  /** The write is on the chain. Only the conflict check and clean-up remain. */
  published?: boolean;
  /** Every record value that the job has tried to publish, including in repairs. */
  values?: string[];
  /** A rotation's new keys, saved so that a resumed job does not prompt the wallet for them again. */
  derived?: Identity[];
  /** For an Animus: members whose removal was queued ahead of it. */
  leavers?: string[];
};

/** What the job runner provides to a write's steps. */
export type RecordJobContext = {
  readonly state: RecordJobState;
  save(change: RecordJobState): Promise<void>;
  /** The agent with its newest keys, in case it has rotated since the write was requested. */
  current(reader: PinnedReader, agent: Agent): Promise<Agent>;
  /** Set by the last step, and returned to whoever requested the write. */
  warnings: RecordWarning[];
};

/** An in-memory context for running steps without the queue. The caller must be the name's only writer. */
export function createUnqueuedJob(): RecordJobContext {
  const state: RecordJobState = {};
  return {
    state,
    save: async (change) => void Object.assign(state, change),
    current: async (_, agent) => agent,
    warnings: [],
  };
}
