import { sql } from "kysely";
import { v7 as uuid } from "uuid";
import { isLocalCaller } from "@/lib/a2a/endpoint";
import type { ArtifactChunk } from "@/lib/a2a/guards/turn-output";
import { TaskStateMachine } from "@/lib/a2a/state-machine";
import { isSettled, TASK_STATES, type TaskEvent } from "@/lib/a2a/task/events";
import type { Database } from "../db/database";
import { NO_LEASE, type Tables } from "../db/tables";
import { addToSearchBacklog } from "../search/store";
import { addsSearchableText } from "../search/task-text";
import {
  addToTaskCounts,
  insertAuditEntries,
  insertTaskEvents,
  lockRows,
  selectIfHasHomeChannel,
  selectTasksForUpdate,
  type TaskQueryBuilder,
  upsertTasks,
} from "./batch-queries";
import { sealEvent, sealTaskRecord, unsealEvents, unsealTaskRecord } from "./sealed-fields";
import type { SignalTopic } from "./signals";
import { readTaskEvents, type StoredTask, type TaskScope, taskFromRow, taskToRow } from "./task";

export type NewAuditEntry = Omit<Tables["audit"], "id" | "at">;

type NoticeEvent = Pick<Tables["notices"], "endpoint_id" | "task_id" | "seq">;
type StateBytes = Pick<Tables["task_counts"], "state" | "bytes">;

/** Both databases limit how many values one statement may have. */
const MAX_ROWS_PER_STATEMENT = 500;

const WEBHOOK_EVENTS: TaskEvent["type"][] = ["started", "asked", "ended", "late", "released"];

const HOME_CHANNEL_EVENTS: TaskEvent["type"][] = ["message", "asked", "ended", "late"];

function* slices<T>(rows: T[]): Generator<T[]> {
  for (let start = 0; start < rows.length; start += MAX_ROWS_PER_STATEMENT)
    yield rows.slice(start, start + MAX_ROWS_PER_STATEMENT);
}

/** Collects the task changes of one transaction, and writes them in a few statements. */
export class TaskBatch {
  /** The topics to signal after the commit. */
  readonly topics = new Set<SignalTopic>();
  /** Maps the key of each message stored in this batch to its task id. */
  readonly messages = new Map<string, string>();
  readonly added: StoredTask[] = [];
  readonly #tasks = new Map<string, StoredTask>();
  readonly #chunks = new Map<StoredTask, Map<string, ArtifactChunk[]>>();
  readonly #changed = new Set<StoredTask>();
  readonly #webhookTaskIds = new Set<string>();
  /** Maps each task with new text to the `seq` of its last event. */
  readonly #unindexed = new Map<string, number>();
  readonly #notices: NoticeEvent[] = [];
  readonly #counts = new Map<string, Tables["task_counts"]>();
  readonly #storedBytes = new Map<string, StateBytes[]>();
  readonly #events: Tables["task_events"][] = [];
  readonly #audit: Tables["audit"][] = [];

  constructor(
    readonly db: Database,
    readonly now: number,
    readonly secret: string,
    /** The agent whose home channel is set by environment variables, and so is in no table. */
    readonly fixedHomeAgent?: string,
  ) {}

  /** Finds tasks and locks them until the transaction ends. `skipLocked` skips rows locked elsewhere. */
  async find(
    narrow: (query: TaskQueryBuilder) => TaskQueryBuilder,
    { skipLocked = false } = {},
  ): Promise<StoredTask[]> {
    await this.flush();
    return this.adopt(await lockRows(this.db, narrow(this.db.selectFrom("tasks")), { skipLocked }).execute());
  }

  /** Takes rows that this transaction has locked. A task that the batch already has keeps its changes. */
  async adopt(rows: Tables["tasks"][]): Promise<StoredTask[]> {
    const tasks = this.#remember(rows);
    for (const task of tasks) await this.#loadChunks(task);
    return tasks;
  }

  /** Locks and caches the tasks for later calls to `get`. */
  async load(ids: string[]): Promise<void> {
    const missing = ids.filter((id) => !this.#tasks.has(id));
    if (missing.length > 0) this.#remember(await selectTasksForUpdate(this.db, missing));
  }

  /** Pass `chunks: false` to skip pending chunks if the change cannot end a turn or complete an artifact. */
  async get(id: string, { chunks = true } = {}): Promise<StoredTask | undefined> {
    await this.load([id]);
    const task = this.#tasks.get(id);
    if (task && chunks) await this.#loadChunks(task);
    return task;
  }

  /** Reads, from the task's events, the chunks of each artifact that the guard is still withholding. */
  async #loadChunks(task: StoredTask): Promise<void> {
    if (this.#chunks.has(task)) return;
    const chunks = new Map<string, ArtifactChunk[]>();
    this.#chunks.set(task, chunks);
    const { pending = [], pendingAfter } = task.record.lease ?? {};
    if (pending.length === 0) return;
    await this.flush();
    for (const stored of await readTaskEvents(this.db, task.id, pendingAfter)) {
      if (!("artifact" in stored) || !pending.includes(stored.artifact.artifactId)) continue;
      const { artifactId } = stored.artifact;
      const earlier = (stored.type === "chunk" && stored.append && chunks.get(artifactId)) || [];
      for (const event of unsealEvents(this.secret, [stored]))
        if (event.type === "chunk") earlier.push({ artifact: event.artifact, append: event.append });
      chunks.set(artifactId, earlier);
    }
  }

  add(task: StoredTask): void {
    this.#tasks.set(task.id, task);
    this.added.push(task);
    this.#count(task, 1);
  }

  /** Runs `make` on the task's state machine, and buffers the new state and events for writing. */
  change<T>(task: StoredTask, make: (machine: TaskStateMachine) => T, messageKey?: string): T {
    const before = task.record;
    const machine = new TaskStateMachine(before, this.now, {
      trusted: task.trusted,
      local: isLocalCaller(task.caller),
      chunks: this.#chunks.get(task),
    });
    const outcome = make(machine);
    const { record, events } = machine;
    this.#count(task, -1);
    task.record = record;
    this.#changed.add(task);
    if (messageKey) this.messages.set(messageKey, task.id);
    for (const [index, event] of events.entries()) {
      const seq = before.seq + index + 1;
      const message_key = event.type === "message" ? (messageKey ?? null) : null;
      const body = JSON.stringify(sealEvent(this.secret, event));
      // A program's log is for the owner, so it does not count against the caller's quota.
      if (event.type !== "log") task.bytes += Buffer.byteLength(body);
      task.flagged ||= event.type !== "progress" && ("original" in event || "flagged" in event);
      task.outlasted ||= event.type === "detached" && event.why === "window";
      if (addsSearchableText(event)) this.#unindexed.set(task.id, record.seq);
      this.#events.push({ task_id: task.id, seq, at: this.now, message_key, body });
      if (task.hasWebhooks && WEBHOOK_EVENTS.includes(event.type)) this.#webhookTaskIds.add(task.id);
      if (HOME_CHANNEL_EVENTS.includes(event.type))
        this.#notices.push({ endpoint_id: task.endpointId, task_id: task.id, seq });
    }
    this.#count(task, 1);
    if (events.length > 0) this.topics.add(`changed:${task.id}`).add(`tasks:${task.endpointId}`);
    if (isSettled(record.state)) this.topics.add(`settled:${task.id}`);
    // The next task in the same context may have been waiting for this one to settle.
    const justSettled = isSettled(record.state) && !isSettled(before.state);
    if (justSettled || (record.state === "queued" && !record.lease))
      this.topics.add(`queued:${task.endpointId}`);
    return outcome;
  }

  /** Removes a deleted task from the batch and from the running totals. */
  forget(task: StoredTask): void {
    this.#tasks.delete(task.id);
    this.#count(task, -1);
  }

  /** Counts data that a task stores outside its events, such as webhooks. */
  addBytes(task: StoredTask, bytes: number): void {
    this.#count(task, -1);
    task.bytes += bytes;
    this.#count(task, 1);
    this.#changed.add(task);
  }

  /** Returns an inbound caller's disk usage by task state, including this batch's changes. */
  async bytesByState({ endpointId, caller }: TaskScope): Promise<StateBytes[]> {
    const key = `${endpointId} ${caller}`;
    const stored =
      this.#storedBytes.get(key) ??
      (await this.db
        .selectFrom("task_counts")
        .select(["state", "bytes"])
        .where("endpoint_id", "=", endpointId)
        .where("caller", "=", caller)
        .execute());
    this.#storedBytes.set(key, stored);
    return [...stored, ...TASK_STATES.flatMap((state) => this.#counts.get(`${key} ${state}`) ?? [])];
  }

  /** Adds the task's current state and size to its caller's running totals, or subtracts them. */
  #count({ endpointId, caller, peer, bytes: size, record: { state } }: StoredTask, sign: 1 | -1): void {
    const key = `${endpointId} ${caller} ${state}${peer && ` ${peer}`}`;
    const row = this.#counts.get(key) ?? { endpoint_id: endpointId, caller, peer, state, count: 0, bytes: 0 };
    row.count += sign;
    row.bytes += sign * size;
    this.#counts.set(key, row);
  }

  audit({ endpoint_id, caller, actor, address, action, outcome, task_id, detail }: NewAuditEntry): void {
    const [id, at] = [uuid(), this.now];
    this.#audit.push({ id, at, endpoint_id, caller, actor, address, action, outcome, task_id, detail });
  }

  /** Writes the tasks that have changed so far, so that a query sees them. */
  async flush(): Promise<void> {
    const rows = [...this.#changed].map((task) => taskToRow(task, sealTaskRecord(this.secret, task.record)));
    this.#changed.clear();
    for (const slice of slices(rows)) await upsertTasks(this.db, slice);
    for (const slice of slices(this.#events.splice(0))) await insertTaskEvents(this.db, slice);
  }

  async finish(): Promise<void> {
    const { db } = this;
    await this.flush();
    for (const slice of slices(this.#audit)) await insertAuditEntries(db, slice);
    const unindexed = [...this.#unindexed].map(([task_id, seq]) => ({ task_id, seq }));
    for (const slice of slices(unindexed)) await addToSearchBacklog(db, slice);
    for (const slice of slices([...this.#webhookTaskIds])) {
      await db
        .updateTable("webhooks")
        // A webhook that is in back-off keeps its due time.
        .set({ news: sql`news + 1`, due_at: sql`coalesce(due_at, ${this.now})` })
        .where("task_id", "in", slice)
        .execute();
      this.topics.add("webhooks");
    }
    for (const slice of slices(this.#notices)) await this.#queueNotices(slice);
    // All instances contend for these rows, so they are written last, and sorted to avoid deadlocks.
    const counts = [...this.#counts]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([, row]) => (row.count === 0 && row.bytes === 0 ? [] : row));
    for (const slice of slices(counts)) await addToTaskCounts(db, slice);
  }

  /** Queues the events whose agent has a home channel. */
  async #queueNotices(events: NoticeEvent[]): Promise<void> {
    const withChannel = new Set<string>();
    for (const id of new Set(events.map(({ endpoint_id }) => endpoint_id)))
      if ((await selectIfHasHomeChannel(this.db, id, this.fixedHomeAgent ?? "")).length > 0)
        withChannel.add(id);
    const rows = events
      .filter(({ endpoint_id }) => withChannel.has(endpoint_id))
      .map((event) => ({ ...event, ...NO_LEASE, id: uuid(), text: "", due_at: this.now, failures: 0 }));
    if (rows.length === 0) return;
    await this.db.insertInto("notices").values(rows).execute();
    this.topics.add("notices");
  }

  #remember(rows: Tables["tasks"][]): StoredTask[] {
    return rows.map((row) => {
      const known = this.#tasks.get(row.id);
      if (known) return known;
      const task = taskFromRow(row);
      task.record = unsealTaskRecord(this.secret, task.record);
      this.#tasks.set(task.id, task);
      return task;
    });
  }
}
