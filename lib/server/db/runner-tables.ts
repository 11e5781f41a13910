/** These tables are keyed by endpoint, so nothing in them passes to a name's next owner. */
export type RunnerTables = {
  /** The runner processes that have sent a heartbeat, and are not known to have ended. */
  runners: { endpoint_id: string; instance: string; runner: string; beats: number; seen_at: number };
  /** Which instance answers an agent's sealed messages, and its cursor. `cursor_time` is in seconds. */
  inbox_leases: {
    endpoint_id: string;
    holder: string | null;
    /** The runner whose heartbeat came last. */
    last_runner: string | null;
    cursor_block: number | null;
    cursor_time: number | null;
  };
  /** The sealed messages that some runner has begun. */
  message_claims: {
    endpoint_id: string;
    id: string;
    /** In seconds. */
    block_time: number;
    instance: string;
    /** Set once: to the id of the one reply that may be sent, or to "" if none is needed. */
    reply_id: string | null;
    /** The state needed to finish delivering the reply, sealed to the agent's key. */
    reply: string | null;
  };
};
