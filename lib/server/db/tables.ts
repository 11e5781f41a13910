import type { Address, Hex } from "viem";
import type { DetachReason, Dialect, TaskState } from "@/lib/a2a/task/events";
import type { MonitorColumns } from "./monitor-columns";
import type { RunnerTables } from "./runner-tables";

/** Times are Unix milliseconds. Booleans are 1 or 0. Untrusted text is stored as JSON to escape NUL. */
export type Tables = RunnerTables & {
  blobs: {
    root: Hex;
    size: number;
    created_at: number;
    bytes: Uint8Array;
    /**
     * `kept` is the local network's only copy. A blob for 0G is `pending` until its upload ends, `sent` until
     * 0G has served it, and then `cached`. Only cached blobs are evicted.
     */
    state: "kept" | "pending" | "sent" | "cached";
    /** When to check again whether 0G serves the blob. */
    due_at: number | null;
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
    /** The name's `addr` when the endpoint was last used, if that is known. */
    address: string | null;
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
  } & MonitorColumns;
  task_events: { task_id: string; seq: number; at: number; message_key: string | null; body: string };
  /** Running totals of `tasks`, so that counting takes constant time. */
  task_counts: {
    endpoint_id: string;
    caller: string;
    peer: string;
    state: TaskState;
    count: number;
    bytes: number;
  };
  webhooks: {
    task_id: string;
    id: string;
    dialect: Dialect;
    /** The URL and credentials, sealed with the console's secret. */
    sealed: string;
    /** Incremented on each task update, so that a delivery can detect updates made while it ran. */
    news: number;
    due_at: number | null;
    busy_until: number;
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
  calls: {
    task_id: string;
    /** The peer as the user gave it: a configured name, an ENS name or a URL. */
    peer: string;
    /** A message that is `sending` may have arrived, so it is never sent again. */
    phase: "send" | "sending" | "follow" | "rest";
    thread: string;
    polls: number;
    due_at: number | null;
    lease: string;
    busy_until: number;
  };
  home_channels: { endpoint_id: string; sealed: string | null; error: string | null };
  /** The queue of task events to post to home channels. */
  notices: {
    endpoint_id: string;
    id: string;
    task_id: string;
    seq: number;
    due_at: number;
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
};
