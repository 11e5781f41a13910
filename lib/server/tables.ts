import type { Address, Hex } from "viem";
import type { Dialect, Leaving, TaskState } from "@/lib/a2a/model/events";
import type { MonitorColumns } from "./monitor/tables";
import type { RunnerTables } from "./runners/tables";

/** Times are milliseconds since 1970, and yes or no is 1 or 0. Text from others is stored as JSON, which has no NUL. */
export type Tables = RunnerTables & {
  blobs: {
    root: Hex;
    size: number;
    created_at: number;
    bytes: Uint8Array;
    /**
     * `kept` is the local network's only copy. One for 0G is `pending` until its upload has ended, `sent` until
     * 0G has served it, and then `cached`. Only a cached one gives way to others.
     */
    state: "kept" | "pending" | "sent" | "cached";
    /** When to look again at one that 0G does not serve yet. */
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
  /** A wallet's imported agents, sealed to its seed. `sealed` is null for good once that seed has been replaced. */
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
    /** A UUID of version 7, so ids sort by age. */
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
    caller_left: Leaving | null;
    unread: number;
    hold: string;
    /** Its caller's token is trusted. */
    trusted: number;
    /** The size of its events and webhooks. */
    bytes: number;
  } & MonitorColumns;
  task_events: { task_id: string; seq: number; at: number; message_key: string | null; body: string };
  /** Kept beside `tasks`, so that counting takes the same time however many there are. */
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
    /** Its URL and credentials, sealed with the console's secret. */
    sealed: string;
    /** Rises with each piece of news, so that a delivery can tell if more came while it was under way. */
    news: number;
    due_at: number | null;
    busy_until: number;
    failures: number;
    error: string | null;
    delivered_at: number | null;
  };
  peers: {
    endpoint_id: string;
    /** Its name in lower case. */
    id: string;
    name: string;
    address: string;
    /** As JSON. */
    description: string;
    timeout_ms: number | null;
    /** Its token and that token's origin, sealed with the console's secret. */
    credential: string | null;
  };
  /** How far an outbound task has come with its peer. */
  calls: {
    task_id: string;
    /** As it was called: a configured name, an ENS name or a URL. */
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
  /** Events that a home channel has yet to be told of. */
  notices: {
    endpoint_id: string;
    id: string;
    task_id: string;
    seq: number;
    due_at: number;
    failures: number;
  };
  /** What the data belongs to, such as its network. */
  facts: { name: string; value: string };
  audit: {
    endpoint_id: string;
    id: string;
    at: number;
    /** A token's id, `local`, or an operator's account. It decides who sees a demo agent's entry. */
    caller: string;
    actor: string;
    address: string;
    action: string;
    outcome: "ok" | "refused";
    task_id: string | null;
    detail: string;
  };
};
