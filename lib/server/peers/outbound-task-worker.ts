import type { EgressPolicy } from "@/lib/a2a/guards/egress";
import type { PeerAnswer } from "@/lib/a2a/outbound/answer";
import { findPeerEndpoint } from "@/lib/a2a/outbound/discover";
import { MAX_SEND_ATTEMPTS, PollPacer, peerRetryDelayMs } from "@/lib/a2a/outbound/pacing";
import type { PeerTaskSnapshot } from "@/lib/a2a/outbound/parse-task";
import { cancelPeerTask, getPeerTask, sendToPeer } from "@/lib/a2a/outbound/peer-calls";
import { PeerError, type PeerRequestOptions } from "@/lib/a2a/outbound/transport";
import { hasEnded, isSettled } from "@/lib/a2a/task/events";
import { formatError } from "@/lib/network/errors";
import type { ChainClient } from "@/lib/network/network";
import { withRetry } from "@/lib/network/retry";
import { LIMITS } from "@/lib/protocol/limits";
import { NO_LEASE, type Tables } from "../db/tables";
import { JobWorker } from "../jobs/job-worker";
import type { JobLease } from "../jobs/lease";
import { type OutboundProgress, senderKeyOf } from "../tasks/outbound";
import { readTask, readTaskEvents, type StoredTask } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";
import { AddressBook } from "./address-book";
import { flagInjectionsInPeerAnswer, isInboundGuardOn } from "./flag-injections";

const CONCURRENCY = 256;
const POLL_TIMEOUT_MS = 60_000;
/** After a task has failed, its peer is still polled for a late result for this long. */
const LATE_RESULT_WINDOW_MS = 86_400_000;
const LATE_POLL_INTERVAL_MS = 30_000;
const CANCEL_GRACE_MS = 5000;
const CANCEL_TIMEOUT_MS = 600_000;
/** The peer's response may be impossible to fetch again, so its write is retried through a database restart. */
const SAVE_RETRY = { backoff: { firstMs: 1000, maxMs: 1000 }, retryCount: 300, shouldRetry: () => true };

type Row = Tables["calls"];

/** The outcome of one exchange with the peer. Without `pauseMs`, no further exchange is scheduled. */
type Step = {
  phase: Row["phase"];
  thread?: OutboundProgress;
  pauseMs?: number;
  result?: PeerAnswer;
  by?: "console";
};

type OutboundWorkerOptions = { chain: ChainClient; egress: EgressPolicy; onError(error: unknown): void };

const failedStep = (note: string, reply = ""): Step => ({
  phase: "rest",
  by: "console",
  result: { state: "failed", note, reply, artifacts: [] },
});

const INTERRUPTED = failedStep(
  "The console stopped while it was sending this, so the peer may or may not have it.",
);

/** Sends outbound tasks and polls each until it ends. All durable state is in the database. */
export function createOutboundTaskWorker(log: TaskLog, options: OutboundWorkerOptions): JobWorker<"calls"> {
  const { db, now, signals, secret } = log;
  const pacer = new PollPacer(now);
  const worker: JobWorker<"calls"> = new JobWorker({
    db,
    now,
    signals,
    table: "calls",
    concurrency: CONCURRENCY,
    // A send gets a long time-out, because some peers keep the request open until the work is done.
    timeoutMs: ({ phase }) => (phase === "send" ? LATE_RESULT_WINDOW_MS : POLL_TIMEOUT_MS),
    // A send is never repeated, so it goes on without its lease: nobody else can get its response.
    shouldAbort: ({ phase, task_id }, isHeld) => (phase === "send" ? isCancelOverdue(task_id) : !isHeld),
    async run(lease, signal) {
      const step = await exchange(lease, signal);
      await withRetry(() => saveStep(log, lease, step), { ...SAVE_RETRY, signal: worker.stopSignal });
    },
    onError: options.onError,
  });

  /** A send outlives a cancel briefly, so that a fast peer can return its task id and then get the cancel. */
  async function isCancelOverdue(id: string): Promise<boolean> {
    const { state, statusAt = 0 } = (await readTask(db, id))?.record ?? {};
    return state === "canceled" && now() - statusAt > CANCEL_GRACE_MS;
  }

  async function exchange(lease: JobLease<"calls">, signal: AbortSignal): Promise<Step> {
    const { row } = lease;
    const task = await readTask(db, row.task_id);
    if (!task) return { phase: "rest" };
    const { state, endedAt } = task.record;
    const thread: OutboundProgress = JSON.parse(row.thread);
    const overdueMs = now() - (endedAt ?? Infinity);
    if (row.phase === "sending") return INTERRUPTED;
    const unsent = row.phase === "send" && hasEnded(state) && !thread.taskId;
    if (unsent || overdueMs > (state === "canceled" ? CANCEL_TIMEOUT_MS : LATE_RESULT_WINDOW_MS))
      return { phase: "rest" };
    const sends = row.phase === "send" && !hasEnded(state);
    let sendStarted = false;
    try {
      const book = new AddressBook({ db, secret, chain: options.chain }, task.endpointId);
      const egress = { ...options.egress, senderKey: senderKeyOf(secret, task.endpointId) };
      if (!sends && thread.line) {
        // A peer that has been removed is still polled, without its token.
        const credential = await book.getCredential(task.peer);
        const args = [thread.line, thread, { ...egress, credential, signal }] as const;
        if (state !== "canceled") return toStep(row, task, thread, await getPeerTask(...args), pacer);
        await cancelPeerTask(...args);
      }
      if (!sends) return { phase: "rest" };
      const target = await book.find(row.peer);
      if ("unknown" in target) return failedStep(target.unknown);
      const attempt: PeerRequestOptions = { ...egress, credential: target.credential, signal };
      const endpoint = thread.line ?? (await findPeerEndpoint(target.url, attempt));
      const message = (await readTaskEvents(db, task.id)).findLast((event) => event.type === "message");
      if (!(await lease.update({ phase: "sending" }))) return { phase: "rest" };
      sendStarted = true;
      const sent = await sendToPeer(endpoint, message?.message.parts ?? [], thread, attempt);
      return toStep(row, task, { ...thread, line: sent.endpoint }, sent.snapshot, pacer);
    } catch (error) {
      const peerError = error instanceof PeerError ? error : undefined;
      const retryMs = peerRetryDelayMs(peerError ?? {}, row.polls);
      const retryStep = { phase: row.phase, pauseMs: pacer.reserve(thread.line, row.polls, retryMs) };
      if (worker.stopSignal.aborted) return sendStarted ? INTERRUPTED : retryStep;
      // Only a 429 proves that the peer did not take a message. Local errors before a send are retried.
      const notAccepted = peerError ? peerError.status === 429 : !sendStarted;
      const mayRetry = sends
        ? notAccepted && row.polls < MAX_SEND_ATTEMPTS
        : !peerError || peerError.transient;
      return mayRetry ? retryStep : failedStep(formatError(error));
    }
  }

  return worker;
}

function saveStep(log: TaskLog, lease: JobLease<"calls">, step: Step): Promise<void> {
  const { row } = lease;
  const { phase, thread, pauseMs, result, by } = step;
  const found = result ? flagInjectionsInPeerAnswer(result) : [];
  return log.write(async (batch) => {
    const task = await batch.get(row.task_id);
    // A cancel that arrived during this exchange must still be forwarded to the peer.
    const delayMs = phase === "follow" && task?.record.state === "canceled" && result ? 0 : pauseMs;
    const due_at = delayMs === undefined ? null : Math.round(batch.now + delayMs);
    const changes = { phase, thread: thread && JSON.stringify(thread), polls: row.polls + 1, due_at };
    if (!(await lease.release(changes, batch.db))) {
      if (row.phase !== "send" || !thread) return;
      // Another instance has taken over the lease, but only this one has the response to the send.
      const { numUpdatedRows } = await batch.db
        .updateTable("calls")
        .set({ ...changes, ...NO_LEASE })
        .where((call) => call.and({ task_id: row.task_id, thread: row.thread }))
        .executeTakeFirst();
      if (numUpdatedRows === 0n) return;
    }
    if (!task || !result) return;
    const findings = found.length > 0 && (await isInboundGuardOn(batch.db, task.endpointId)) ? found : [];
    task.flagged ||= findings.length > 0;
    task.dialect = thread?.line?.dialect ?? task.dialect;
    batch.change(task, (machine) => machine.applyPeerResult({ ...result, findings }, by));
  });
}

function toStep(
  row: Row,
  task: StoredTask,
  before: OutboundProgress,
  { taskId, contextId, ...result }: PeerTaskSnapshot,
  pacer: PollPacer,
): Step {
  if (Buffer.byteLength(result.reply) > LIMITS.outputBytes)
    return failedStep("The output passed the limit of 4 MiB.", result.reply.slice(0, LIMITS.outputBytes / 4));
  const note = result.note.slice(0, 1000);
  const ids = { taskId: taskId ?? before.taskId, contextId: contextId ?? before.contextId };
  const thread = { ...before, ...ids, note };
  if (isSettled(result.state)) return { phase: hasEnded(result.state) ? "rest" : "follow", thread, result };
  const minPauseMs = hasEnded(task.record.state) ? LATE_POLL_INTERVAL_MS : 0;
  const pauseMs = pacer.reserve(thread.line, row.polls, minPauseMs);
  const newNote = note === before.note ? "" : result.note;
  return { phase: "follow", thread, pauseMs, result: { ...result, note: newNote } };
}
