import type { Address, Hex } from "viem";
import type { DetachReason, Dialect, TaskDirection, TaskState } from "@/lib/a2a/task/events";

/** The tables whose rows are background jobs. */
export type JobTable = "webhooks" | "calls" | "notices" | "blobs";

type JobColumns = {
  /** When the job should next run, or null if it has nothing to do. */
  due_at: number | null;
  /** The id of the current `JobLease`, which lasts until `busy_until`. */
  lease: string;
  busy_until: number;
};

export const NO_LEASE = { lease: "", busy_until: 0 };

/** Times are Unix milliseconds. Booleans are 1 or 0. Untrusted text is stored as JSON to escape NUL. */
export type Tables = {
  /** A blob is due when it is time to check again whether 0G serves it. */
  blobs: JobColumns & {
    root: Hex;
    size: number;
    created_at: number;
    bytes: Uint8Array;
    /**
     * `kept` is the local network's only copy. A blob for 0G is `pending` until its upload ends, `sent` until
     * 0G has served it, and then `cached`. Only cached blobs are evicted.
     */
    state: "kept" | "pending" | "sent" | "cached";
    /** How many times 0G has been asked for the blob. */
    checks: number;
    used_at: number;
  };
  /** The signed transactions that pay 0G's fees. */
  payments: { payer: string; nonce: number; root: Hex; raw: Hex };
  /** The last day's uploads, by the entry of `HERMES_ALLOWED_NAMES` that allowed them. */
  uploads: { account: string; root: string; size: number; at: number };
  sign_in_nonces: { nonce: string; expires_at: number };
  session_addresses: { session: string; address: Address; expires_at: number };
  agent_settings: { name: string; revision: number; nonce: string; ciphertext: string };
  /** A wallet's imported agents, sealed to its seed. `sealed` stays null once the seed is replaced. */
  agent_lists: { id: string; revision: number; filed_for: string; sealed: string | null };
  endpoints: {
    id: string;
    name: string;
    settings: string;
    runner_seen_at: number;
    /** 1 while the owner has paused the agent. */
    paused: number;
    /** The name's `addr` when the endpoint was last used, if that is known. */
    address: string | null;
    /** The key in `home_channels` of the chat that gets its alerts. */
    alert_channel: string | null;
    /** 1 from when a runner is seen until its absence has been announced. */
    was_online: number;
    /** When its runner was first found to be away. */
    offline_at: number | null;
    /** The media types that its runner's back end takes, as JSON. */
    input_modes: string | null;
  };
  tokens: {
    id: string;
    endpoint_id: string;
    label: string;
    hash: string;
    reply_window_ms: number | null;
    created_at: number;
    revoked_at: number | null;
    trusted: number;
  };
  tasks: {
    /** A UUIDv7, so ids sort by creation time. */
    id: string;
    endpoint_id: string;
    caller: string;
    context_id: string;
    dialect: Dialect;
    preview: string;
    created_at: number;
    flagged: number;
    has_webhooks: number;
    state: TaskState;
    seq: number;
    turns: number;
    status_at: number;
    ended_at: number | null;
    alive_at: number | null;
    offered_until: number | null;
    caller_left: DetachReason | null;
    unread: number;
    hold: string;
    /** The caller's token is trusted. */
    trusted: number;
    /** The total size of the task's events and webhooks. */
    bytes: number;
    direction: TaskDirection;
    /** The peer's name for an outbound task, or "" for an inbound one. */
    peer: string;
    /** A caller's reply window ended while it waited for this task. */
    outlasted: number;
  };
  task_events: { task_id: string; seq: number; at: number; message_key: string | null; body: string };
  /** A large file that is served by link. Without `task_id`, it was sent to a peer. */
  task_files: {
    id: string;
    endpoint_id: string;
    task_id: string | null;
    media_type: string;
    created_at: number;
  };
  task_file_chunks: { file_id: string; position: number; bytes: Uint8Array };
  /** Running totals of `tasks`, so that counting takes constant time. */
  task_counts: {
    endpoint_id: string;
    caller: string;
    peer: string;
    state: TaskState;
    count: number;
    bytes: number;
  };
  webhooks: JobColumns & {
    task_id: string;
    id: string;
    dialect: Dialect;
    /** The URL and credentials, sealed with the console's secret. */
    sealed: string;
    /** Incremented on each task update, so that a delivery can detect updates made while it ran. */
    news: number;
    failures: number;
    error: string | null;
    delivered_at: number | null;
  };
  peers: {
    endpoint_id: string;
    /** The peer's name in lower case. */
    id: string;
    name: string;
    address: string;
    /** As JSON. */
    description: string;
    timeout_ms: number | null;
    /** The peer's token and the origin that may receive it, sealed with the console's secret. */
    credential: string | null;
  };
  /** The progress of each outbound task. */
  calls: JobColumns & {
    task_id: string;
    /** The peer as the user gave it: a configured name, an ENS name or a URL. */
    peer: string;
    /** A message that is `sending` may have arrived, so it is never sent again. */
    phase: "send" | "sending" | "follow" | "rest";
    thread: string;
    polls: number;
  };
  home_channels: { endpoint_id: string; sealed: string | null; error: string | null };
  /** The queue of posts to chats. Each is a task's event, or else an alert's `text`. */
  notices: JobColumns & {
    endpoint_id: string;
    id: string;
    task_id: string;
    seq: number;
    text: string;
    failures: number;
  };
  /** Key-value metadata, such as the network that this database belongs to. */
  facts: { name: string; value: string };
  audit: {
    endpoint_id: string;
    id: string;
    at: number;
    /** A token's id, `local`, or an operator's account. For a demo agent it decides who sees the entry. */
    caller: string;
    actor: string;
    address: string;
    action: string;
    outcome: "ok" | "refused";
    task_id: string | null;
    detail: string;
  };
  // The runners' tables are keyed by endpoint, so nothing in them passes to a name's next owner.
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
  /** The records of turns. `summary` and `detail` are sealed to the agent's key, as is `sealed` below. */
  turns: {
    endpoint_id: string;
    id: string;
    subject: string;
    version: number;
    started_at: number;
    ended_at: number | null;
    alive_at: number;
    changed_at: number;
    summary: string;
    detail: string;
  };
  turn_usage: { endpoint_id: string; runner: string; sealed: string; changed_at: number };
  /** What the owner has decided about turns, until a runner has carried it out. */
  turn_decisions: { endpoint_id: string; id: string; sealed: string; created_at: number };
};

/** Each table's primary key. The type makes sure that no table is left out of a copy. */
export const PRIMARY_KEYS: { [Table in keyof Tables]: (keyof Tables[Table] & string)[] } = {
  facts: ["name"],
  blobs: ["root"],
  payments: ["payer", "nonce"],
  uploads: ["account", "root"],
  sign_in_nonces: ["nonce"],
  session_addresses: ["session", "address"],
  agent_settings: ["name"],
  agent_lists: ["id"],
  endpoints: ["id"],
  tokens: ["id"],
  tasks: ["id"],
  task_events: ["task_id", "seq"],
  task_files: ["id"],
  task_file_chunks: ["file_id", "position"],
  task_counts: ["endpoint_id", "caller", "peer", "state"],
  webhooks: ["task_id", "id"],
  peers: ["endpoint_id", "id"],
  calls: ["task_id"],
  home_channels: ["endpoint_id"],
  notices: ["endpoint_id", "id"],
  audit: ["endpoint_id", "id"],
  runners: ["endpoint_id", "instance"],
  inbox_leases: ["endpoint_id"],
  message_claims: ["endpoint_id", "id"],
  turns: ["endpoint_id", "id"],
  turn_usage: ["endpoint_id", "runner"],
  turn_decisions: ["endpoint_id", "id"],
};
