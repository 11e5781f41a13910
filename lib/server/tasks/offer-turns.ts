import { createHash, randomUUID } from "node:crypto";
import { sql } from "kysely";
import { LRUCache } from "lru-cache";
import { isLocalCaller, LOCAL_CALLER } from "@/lib/a2a/endpoint";
import { filterInjections } from "@/lib/a2a/guards/inbound";
import type { StoredTaskEvent } from "@/lib/a2a/task/events";
import type { Part } from "@/lib/a2a/task/message";
import { buildTaskPrompt, partsAsText } from "@/lib/a2a/task/prompt";
import { buildTaskView } from "@/lib/a2a/task/view";
import { MAX_TURNS_PER_CLAIM, type TaskTurn } from "@/lib/a2a/task/worker-protocol";
import { LIMITS } from "@/lib/protocol/limits";
import { selectPausedEndpoints } from "../agents/endpoints";
import { loadCallerLabels } from "../agents/tokens";
import type { Database } from "../db/database";
import { preparedQuery } from "../db/prepared";
import type { TaskBatch } from "./batch";
import { lockRows } from "./batch-queries";
import { eventsVisibleToCaller } from "./callers-view";
import { isFirstInContext } from "./submit";
import {
  readEventsOfTasks,
  type StoredTask,
  selectOwnedTasks,
  type TaskMessageEvent,
  taskFromRow,
} from "./task";
import type { TaskLog } from "./task-log";

/** A runner learns of a cancel from the response to a report, so it must report at least this often. */
const MAX_HEARTBEAT_MS = 1000;

const MAX_HISTORY_TASKS = 10;

type OfferRequest = { endpointId: string; runner: string; max: number; deadlineMs: number };

/** The tasks that must settle before the one in the outer query may start. */
const aheadInContext = (db: Database) =>
  db
    .selectFrom("tasks as other")
    .select("other.id")
    .where(
      sql<boolean>`other.context_id = tasks.context_id and other.endpoint_id = tasks.endpoint_id and other.caller = tasks.caller`,
    )
    // The `||` makes the planner use the context index. It would scan the whole state index for each task.
    .where(
      sql<boolean>`(other.state || '' = 'working' or (other.state || '' = 'queued' and other.id < tasks.id))`,
    );

const batchesWithOffers = new WeakSet<TaskBatch>();

const selectPaused = preparedQuery((db, id: string) => selectPausedEndpoints(db).where("id", "=", id));

/** One query for each limit, because with a bound state or limit SQLite would plan it again for each call. */
const lockFreeTasks = new LRUCache({
  max: MAX_TURNS_PER_CLAIM,
  memoMethod: (max: number) =>
    preparedQuery((db, endpointId: string, now: number) => {
      const free = db
        .selectFrom("tasks")
        .where("endpoint_id", "=", endpointId)
        .where("state", "=", sql.lit("queued"))
        .where(({ or, eb }) => or([eb("offered_until", "is", null), eb("offered_until", "<=", now)]))
        .where(({ not, exists }) => not(exists(aheadInContext(db))))
        .orderBy("id")
        .limit(sql.lit(max));
      return lockRows(db, free, { skipLocked: true });
    }),
});

/** A task that opens a context can be offered in the batch that adds it, so its row is written only once. */
async function findFreeTasks(batch: TaskBatch, endpointId: string, max: number): Promise<StoredTask[]> {
  if ((await selectPaused(batch.db, endpointId)).length > 0) return [];
  // The query must see another runner's offers in this batch, or it would return the same tasks.
  if (batchesWithOffers.has(batch)) await batch.flush();
  batchesWithOffers.add(batch);
  const stored = await batch.adopt(await lockFreeTasks.memo(max)(batch.db, endpointId, batch.now));
  const added = batch.added.filter(
    (task) => task.endpointId === endpointId && task.direction === "inbound" && isFirstInContext(task),
  );
  return [...new Set([...stored, ...added])]
    .filter(({ record }) => record.state === "queued" && (record.offeredUntil ?? 0) <= batch.now)
    .slice(0, max);
}

/** Offers the oldest queued tasks to a runner, at most one from each context. */
export async function offerTurns(
  log: TaskLog,
  { endpointId, runner, max, deadlineMs }: OfferRequest,
): Promise<TaskTurn[]> {
  const lease = randomUUID();
  const offer = async (batch: TaskBatch) =>
    (await findFreeTasks(batch, endpointId, max))
      .filter((task) => batch.change(task, (machine) => machine.offer(lease, runner)))
      // The tasks are copied, because a later write in this batch may change them again.
      .map((task) => ({ ...task }));
  // If a power cut undoes an offer, its runner is refused the start, and the task is offered again.
  const offered = await log.write(offer, { sync: false });
  const [labelOf, events, past] = await Promise.all([
    loadCallerLabels(log.db, offered.some(({ caller }) => !isLocalCaller(caller)) ? [endpointId] : []),
    readEventsOfTasks(log.db, offered),
    Promise.all(offered.map((task) => readContextHistory(log, task))),
  ]);
  const heartbeatMs = Math.min(MAX_HEARTBEAT_MS, deadlineMs / 4);
  return offered.map((task, index) => ({
    callerLabel: labelOf(task.caller),
    lease,
    heartbeatMs,
    ...toTurn(task, eventsVisibleToCaller(log, events[index] ?? []), past[index] ?? []),
  }));
}

const guardedParts = ({ message, filtered }: TaskMessageEvent): Part[] =>
  filtered ? filterInjections(message.parts).parts : message.parts;

/** The conversation, with the caller's messages as filtered by the inbound guard. */
function toHistory(events: StoredTaskEvent[]): TaskTurn["history"] {
  const guarded = events.map((event) =>
    event.type === "message"
      ? { ...event, message: { ...event.message, parts: guardedParts(event) } }
      : event,
  );
  const { history } = buildTaskView(guarded);
  return history.map(({ role, message }) => ({ role, text: partsAsText(message.parts) }));
}

/**
 * Omits messages that were rejected, cancelled by the owner, or withdrawn by the caller before a worker saw
 * them. Otherwise a later "Go ahead" would show them to the model after all.
 */
function withoutRefused(events: StoredTaskEvent[]): StoredTaskEvent[] {
  const ending = events.find((event) => event.type === "ended");
  if (ending?.state !== "rejected" && ending?.state !== "canceled") return events;
  const lastAnswer = events.findLast(({ type }) => type === "asked" || type === "requeued")?.seq ?? 0;
  const until = ending.by === "caller" ? ending.seq : lastAnswer;
  const lastStart = events.findLast(({ type, seq }) => type === "started" && seq < until)?.seq ?? 0;
  return events.filter(({ type, seq }) => type !== "message" || seq < lastStart);
}

/** Returns the history of the most recent earlier tasks in the task's context, oldest first. */
async function readContextHistory(log: TaskLog, task: StoredTask): Promise<TaskTurn["history"]> {
  const { db } = log;
  if (isFirstInContext(task)) return [];
  const rows = await selectOwnedTasks(db, task)
    .selectAll()
    .where("context_id", "=", task.contextId)
    .where("id", "<", task.id)
    .orderBy("id", "desc")
    .limit(MAX_HISTORY_TASKS)
    .execute();
  const lines = (await readEventsOfTasks(db, rows.reverse().map(taskFromRow))).flatMap((events) =>
    toHistory(withoutRefused(eventsVisibleToCaller(log, events))),
  );
  let room = LIMITS.outputBytes;
  const tooOld = lines.findLastIndex(({ text }) => {
    room -= text.length;
    return room < 0;
  });
  return lines.slice(tooOld + 1);
}

function toTurn(
  { id, endpointId, caller, contextId }: StoredTask,
  events: StoredTaskEvent[],
  before: TaskTurn["history"],
): Omit<TaskTurn, "lease" | "heartbeatMs"> {
  const lastStart = events.findLast(({ type }) => type === "started")?.seq ?? 0;
  const unanswered = events.filter((event) => event.type === "message").filter(({ seq }) => seq > lastStart);
  const parts = unanswered.flatMap(guardedParts);
  const earlier = events.filter(({ type, seq }) => type !== "message" || seq <= lastStart);
  return {
    taskId: id,
    messageId: unanswered.at(-1)?.message.messageId ?? "",
    contextId: createHash("sha256").update(`${endpointId} ${caller} ${contextId}`).digest("hex").slice(0, 32),
    caller: isLocalCaller(caller) ? LOCAL_CALLER : caller,
    number: 1 + events.filter(({ type }) => type === "started").length,
    prompt: buildTaskPrompt(parts),
    parts,
    history: [...before, ...toHistory(earlier)],
  };
}

/** Fails the tasks that this runner started before it restarted, and requeues those offered to it. */
export function handleRunnerRestart(log: TaskLog, endpointId: string, runner: string): Promise<void> {
  return log.write(async (batch) => {
    const held = await batch.find((query) =>
      query
        .where("endpoint_id", "=", endpointId)
        .where("state", "in", ["queued", "working"])
        .where("hold", "!=", "null")
        .orderBy("id"),
    );
    for (const task of held) batch.change(task, (machine) => machine.interrupt(runner));
  });
}
