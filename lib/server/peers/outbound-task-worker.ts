import { createHmac, randomUUID } from "node:crypto";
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
import { sleep } from "@/lib/network/retry";
import { LIMITS } from "@/lib/protocol/limits";
import type { Tables } from "../db/tables";
import { JobWorker } from "../jobs/job-worker";
import { type OutboundProgress, readOutboundCall } from "../tasks/outbound";
import { readTask, readTaskEvents, type StoredTask } from "../tasks/task";
import type { TaskLog } from "../tasks/task-log";
import { AddressBook } from "./address-book";
import { flagPeerAnswer, isInboundGuardOn } from "./flags";

const CONCURRENCY = 256;
/** If an instance dies, another takes over its outbound tasks after this long. */
const LEASE_MS = 5000;
const POLL_TIMEOUT_MS = 60_000;
/** After a task has failed, its peer is still polled for a late result for this long. */
const LATE_RESULT_WINDOW_MS = 86_400_000;
const LATE_POLL_INTERVAL_MS = 30_000;
const CANCEL_TIMEOUT_MS = 600_000;
/** Attempts are a second apart, so this many outlast a restart of the database. */
const MAX_SAVE_ATTEMPTS = 300;

type Row = Tables["calls"];

/** The outcome of one exchange with the peer. Without `pauseMs`, no further exchange is scheduled. */
type Step = {
  phase: Row["phase"];
  thread?: OutboundProgress;
  pauseMs?: number;
  result?: PeerAnswer;
  by?: "console";
};

type OutboundWorkerOptions = {
  chain: ChainClient;
  secret: string;
  egress: EgressPolicy;
  onError(error: unknown): void;
};

const failedStep = (note: string, reply = ""): Step => ({
  phase: "rest",
  by: "console",
  result: { state: "failed", note, reply, artifacts: [] },
});

const INTERRUPTED = failedStep(
  "The console stopped while it was sending this, so the peer may or may not have it.",
);

/** Sends outbound tasks and polls each until it ends. All durable state is in the database. */
export class OutboundTaskWorker extends JobWorker {
  readonly topic = "calls";
  /** The tasks in progress here. A database outage can expire their leases, but must not restart them. */
  readonly #inProgress = new Set<string>();
  readonly #pacer = new PollPacer(() => this.log.now());

  constructor(
    log: TaskLog,
    readonly options: OutboundWorkerOptions,
  ) {
    super(log, options.onError);
  }

  async startDue(): Promise<void> {
    const now = this.log.now();
    const due = await this.log.db
      .selectFrom("calls")
      .selectAll()
      .where("due_at", "<=", now)
      .where("busy_until", "<=", now)
      .orderBy("due_at")
      .limit(CONCURRENCY - this.runningCount)
      .execute();
    for (const { task_id, lease } of due) {
      if (this.#inProgress.has(task_id)) continue;
      const row = await this.#updateIfLeased({ task_id, lease })
        .where("due_at", "<=", now)
        .where("busy_until", "<=", now)
        .set({ lease: randomUUID(), busy_until: now + LEASE_MS })
        .returningAll()
        .executeTakeFirst();
      if (!row) continue;
      this.#inProgress.add(task_id);
      // A send gets a long time-out, because some peers keep the request open until the work is done.
      this.start(row.phase === "send" ? LATE_RESULT_WINDOW_MS : POLL_TIMEOUT_MS, (controller) =>
        this.#process(row, controller).finally(() => this.#inProgress.delete(task_id)),
      );
    }
  }

  #updateIfLeased({ task_id, lease }: Pick<Row, "task_id" | "lease">, db = this.log.db) {
    return db.updateTable("calls").where("task_id", "=", task_id).where("lease", "=", lease);
  }

  async #process(row: Row, controller: AbortController): Promise<void> {
    const { db, now } = this.log;
    const task = await readTask(db, row.task_id);
    const leaseTimer = setInterval(async () => {
      try {
        await this.#updateIfLeased(row)
          .set({ busy_until: now() + LEASE_MS })
          .execute();
        // The abort is delayed, so that a fast peer can return its task id and then receive the cancel.
        const { state, statusAt = 0 } = (await readTask(db, row.task_id))?.record ?? {};
        if (row.phase === "send" && state === "canceled" && now() - statusAt > LEASE_MS) controller.abort();
      } catch (error) {
        this.onError(error);
      }
    }, LEASE_MS / 4);
    try {
      await this.#saveWithRetry(
        row,
        task ? await this.#step(row, task, controller.signal) : { phase: "rest" },
      );
    } finally {
      clearInterval(leaseTimer);
    }
  }

  async #step(row: Row, task: StoredTask, signal: AbortSignal): Promise<Step> {
    const { state, endedAt } = task.record;
    const thread: OutboundProgress = JSON.parse(row.thread);
    const overdueMs = this.log.now() - (endedAt ?? Infinity);
    if (row.phase === "sending") return INTERRUPTED;
    const unsent = row.phase === "send" && hasEnded(state) && !thread.taskId;
    if (unsent || overdueMs > (state === "canceled" ? CANCEL_TIMEOUT_MS : LATE_RESULT_WINDOW_MS))
      return { phase: "rest" };
    const sends = row.phase === "send" && !hasEnded(state);
    let sendStarted = false;
    try {
      const book = new AddressBook({ ...this.options, db: this.log.db }, task.endpointId);
      const senderKey = createHmac("sha256", this.options.secret)
        .update(`sender ${task.endpointId}`)
        .digest();
      const egress = { ...this.options.egress, senderKey };
      if (!sends && thread.line) {
        // A peer that has been removed is still polled, without its token.
        const credential = await book.getCredential(task.peer);
        const args = [thread.line, thread, { ...egress, credential, signal }] as const;
        if (state !== "canceled") return toStep(row, task, thread, await getPeerTask(...args), this.#pacer);
        await cancelPeerTask(...args);
      }
      if (!sends) return { phase: "rest" };
      const target = await book.find(row.peer);
      if ("unknown" in target) return failedStep(target.unknown);
      const attempt: PeerRequestOptions = { ...egress, credential: target.credential, signal };
      const line = thread.line ?? (await findPeerEndpoint(target.url, attempt));
      const message = (await readTaskEvents(this.log.db, task.id)).findLast(
        (event) => event.type === "message",
      );
      const { numUpdatedRows } = await this.#updateIfLeased(row).set({ phase: "sending" }).executeTakeFirst();
      if (numUpdatedRows === 0n) return { phase: "rest" };
      sendStarted = true;
      const sent = await sendToPeer(line, message?.message.parts ?? [], thread, attempt);
      return toStep(row, task, { ...thread, line: sent.endpoint }, sent.snapshot, this.#pacer);
    } catch (error) {
      const fromPeer = error instanceof PeerError;
      const { status, transient = !fromPeer, retryAfterMs } = fromPeer ? error : ({} as Partial<PeerError>);
      const retryMs = peerRetryDelayMs({ status, retryAfterMs }, row.polls);
      const retryStep = { phase: row.phase, pauseMs: this.#pacer.reserve(thread.line, row.polls, retryMs) };
      if (this.stopped) return sendStarted ? INTERRUPTED : retryStep;
      // Only a 429 proves that the peer did not take a message. Local errors before a send are retried.
      const notAccepted = status === 429 || (!fromPeer && !sendStarted);
      return (sends ? notAccepted && row.polls < MAX_SEND_ATTEMPTS : transient)
        ? retryStep
        : failedStep(formatError(error));
    }
  }

  /** Retries the write, because the peer's response may be impossible to fetch again. */
  async #saveWithRetry(row: Row, step: Step): Promise<void> {
    for (let attempts = 1; ; attempts++) {
      try {
        return await this.#save(row, step);
      } catch (error) {
        if (this.stopped || attempts === MAX_SAVE_ATTEMPTS) throw error;
        await sleep(1000);
      }
    }
  }

  #save(row: Row, { phase, thread, pauseMs, result, by }: Step): Promise<void> {
    const found = result ? flagPeerAnswer(result) : [];
    return this.log.write(async (batch) => {
      const task = await batch.get(row.task_id);
      const call = await readOutboundCall(batch, row.task_id);
      // Another instance may have taken over the lease, but only this one has the response to the send.
      const onlyCopy = row.phase === "send" && thread && call?.thread === row.thread;
      if (!call || (call.lease !== row.lease && !onlyCopy)) return;
      if (task && result) {
        const findings = found.length > 0 && (await isInboundGuardOn(batch.db, task.endpointId)) ? found : [];
        task.flagged ||= findings.length > 0;
        task.dialect = thread?.line?.dialect ?? task.dialect;
        batch.change(task, (machine) => machine.applyPeerResult({ ...result, findings }, by));
      }
      // A cancel that arrived during this exchange must still be forwarded to the peer.
      const cancelPending = phase === "follow" && task?.record.state === "canceled" && result;
      const due_at = cancelPending
        ? batch.now
        : pauseMs === undefined
          ? null
          : Math.round(batch.now + pauseMs);
      await this.#updateIfLeased(call, batch.db)
        .set({
          phase,
          thread: thread && JSON.stringify(thread),
          polls: row.polls + 1,
          due_at,
          lease: "",
          busy_until: 0,
        })
        .execute();
    });
  }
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
  const thread = {
    ...before,
    taskId: taskId ?? before.taskId,
    contextId: contextId ?? before.contextId,
    note,
  };
  if (isSettled(result.state)) return { phase: hasEnded(result.state) ? "rest" : "follow", thread, result };
  const pauseMs = pacer.reserve(
    thread.line,
    row.polls,
    hasEnded(task.record.state) ? LATE_POLL_INTERVAL_MS : 0,
  );
  return {
    phase: "follow",
    thread,
    pauseMs,
    result: note === before.note ? { ...result, note: "" } : result,
  };
}
