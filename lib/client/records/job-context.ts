import type { RecordUpdate } from "@/lib/network/ens-setters";
import type { Agent, Identity } from "../agent";
import type { Lookups } from "../lookups";
import type { RecordWarning } from "./warning";

/** How far a write has come. It is plain data, so the write can be resumed after a reload. */
export type JobState = {
  /** What was last handed to the wallet, saved before it could leave. `head` is the block that it was prepared at. */
  attempt?: { updates: RecordUpdate[]; head: number };
  /** The write itself is on the chain, and only checking and tidying up are left. */
  published?: boolean;
  /** Every value that it has tried to publish, its repairs' too. */
  values?: string[];
  /** A rotation's new keys. A wallet that signs for an agent would have to be asked for them again. */
  derived?: Identity[];
  /** For an Animus: members whose removal was queued ahead of it. */
  leavers?: string[];
};

/** What the steps of a write have from whoever runs them. */
export type JobContext = {
  readonly state: JobState;
  save(change: JobState): Promise<void>;
  /** The agent with its newest keys, if it has rotated since the write was asked for. */
  current(lookups: Lookups, agent: Agent): Promise<Agent>;
  /** Set by the last step, for whoever asked for the write. */
  warnings: RecordWarning[];
};

/** For steps that are run with no queue, by a caller that is a name's only writer. */
export function unqueued(): JobContext {
  const state: JobState = {};
  return {
    state,
    save: async (change) => void Object.assign(state, change),
    current: async (_, agent) => agent,
    warnings: [],
  };
}
