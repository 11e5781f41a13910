import { type SelectQueryBuilder, sql } from "kysely";
import { v7 as uuid } from "uuid";
import { Change } from "@/lib/a2a/life";
import { isLocalCaller } from "@/lib/a2a/model/endpoint";
import { type Happening, isSettled, TASK_STATES } from "@/lib/a2a/model/events";
import type { Chunk } from "@/lib/a2a/turn-output";
import { type Database, isShared } from "../database";
import { type Notable, queueNotices } from "../home/notices";
import { addToBacklog } from "../search/store";
import { addsText } from "../search/task-text";
import type { Tables } from "../tables";
import { readPendingChunks } from "./pending-chunks";
import { sealEvent, sealLife, unsealLife } from "./sealed-fields";
import type { Topic } from "./signals";
import { type Owner, rowOf, type Task, taskOf } from "./task";

export type AuditNote = Omit<Tables["audit"], "id" | "at">;

type TaskQuery = SelectQueryBuilder<Tables, "tasks", object>;

/** Both databases limit how many values one statement may have. */
const ROWS_A_STATEMENT = 500;

const CHANGING_COLUMNS = [
  "dialect",
  "flagged",
  "outlasted",
  "has_webhooks",
  "state",
  "seq",
  "turns",
  "status_at",
  "ended_at",
  "alive_at",
  "offered_until",
  "caller_left",
  "unread",
  "hold",
  "bytes",
];
const CHANGES = Object.fromEntries(CHANGING_COLUMNS.map((column) => [column, sql.ref(`excluded.${column}`)]));

const NEWS_FOR_WEBHOOKS: Happening["type"][] = ["started", "asked", "ended", "late", "released"];

const NEWS_FOR_HOME: Happening["type"][] = ["message", "asked", "ended", "late"];

function* slices<T>(rows: T[]): Generator<T[]> {
  for (let start = 0; start < rows.length; start += ROWS_A_STATEMENT)
    yield rows.slice(start, start + ROWS_A_STATEMENT);
}

/** Collects the task changes of one transaction, and writes them in a few statements. */
export class Batch {
  /** The topics to signal after the commit. */
  readonly topics = new Set<Topic>();
  /** Maps the key of each message stored in this batch to its task id. */
  readonly messages = new Map<string, string>();
  readonly #tasks = new Map<string, Task>();
  readonly #chunks = new Map<Task, Map<string, Chunk[]>>();
  readonly #changed = new Set<Task>();
  readonly #news = new Set<string>();
  /** Maps each task with new text to the `seq` of its last event. */
  readonly #unindexed = new Map<string, number>();
  readonly #notable: Notable[] = [];
  readonly #counts = new Map<string, Tables["task_counts"]>();
  readonly #storedBytes = new Map<string, Pick<Tables["task_counts"], "state" | "bytes">[]>();
  readonly #events: Tables["task_events"][] = [];
  readonly #audit: Tables["audit"][] = [];

  constructor(
    readonly db: Database,
    readonly now: number,
    readonly secret: string,
    /** The agent whose home channel is set by environment variables, and so is in no table. */
    readonly mirrored?: string,
  ) {}

  /** Finds tasks and locks them until the transaction ends. `skipLocked` skips rows locked elsewhere. */
  async find(narrow: (query: TaskQuery) => TaskQuery, { skipLocked = false } = {}): Promise<Task[]> {
    await this.flush();
    const tasks = await this.#select(narrow, skipLocked);
    for (const task of tasks) await this.#loadChunks(task);
    return tasks;
  }

  /** Locks and caches the tasks for later calls to `get`. */
  async load(ids: string[]): Promise<void> {
    const missing = ids.filter((id) => !this.#tasks.has(id));
    // Rows are always locked in id order, so that two instances cannot deadlock.
    if (missing.length > 0)
      await this.#select((query) => query.where("id", "in", missing).orderBy("id"), false);
  }

  /** Pass `chunks: false` to skip pending chunks if the change cannot end a turn or complete an artifact. */
  async get(id: string, { chunks = true } = {}): Promise<Task | undefined> {
    await this.load([id]);
    const task = this.#tasks.get(id);
    if (task && chunks) await this.#loadChunks(task);
    return task;
  }

  async #loadChunks(task: Task): Promise<void> {
    if (this.#chunks.has(task)) return;
    const pending = task.life.hold?.pending?.length;
    if (pending) await this.flush();
    this.#chunks.set(task, pending ? await readPendingChunks(this, task) : new Map());
  }

  add(task: Task): void {
    this.#tasks.set(task.id, task);
    this.#count(task, 1);
  }

  /** Runs `make` on the task's state machine, and buffers the new state and events for writing. */
  change<T>(task: Task, make: (change: Change) => T, messageKey?: string): T {
    const before = task.life;
    const change = new Change(before, this.now, {
      trusted: task.trusted,
      local: isLocalCaller(task.caller),
      chunks: this.#chunks.get(task),
    });
    const outcome = make(change);
    const { life, events } = change;
    this.#count(task, -1);
    task.life = life;
    this.#changed.add(task);
    if (messageKey) this.messages.set(messageKey, task.id);
    for (const [index, event] of events.entries()) {
      const message_key = event.type === "message" ? (messageKey ?? null) : null;
      const body = JSON.stringify(sealEvent(this.secret, event));
      // A program's log is for the owner, so it does not count against the caller's quota.
      if (event.type !== "log") task.bytes += Buffer.byteLength(body);
      task.flagged ||= event.type !== "progress" && ("original" in event || "flagged" in event);
      task.outlasted ||= event.type === "detached" && event.why === "window";
      if (addsText(event)) this.#unindexed.set(task.id, life.seq);
      this.#events.push({
        task_id: task.id,
        seq: before.seq + index + 1,
        at: this.now,
        message_key,
        body,
      });
      if (task.hasWebhooks && NEWS_FOR_WEBHOOKS.includes(event.type)) this.#news.add(task.id);
      if (NEWS_FOR_HOME.includes(event.type))
        this.#notable.push({ endpoint_id: task.endpointId, task_id: task.id, seq: before.seq + index + 1 });
    }
    this.#count(task, 1);
    if (events.length > 0) this.topics.add(`changed:${task.id}`);
    if (isSettled(life.state)) this.topics.add(`settled:${task.id}`);
    // The next task in the same context may have been waiting for this one to settle.
    const madeRoom = isSettled(life.state) && !isSettled(before.state);
    if (madeRoom || (life.state === "queued" && !life.hold)) this.topics.add(`queued:${task.endpointId}`);
    return outcome;
  }

  /** Removes a deleted task from the batch and from the running totals. */
  forget(task: Task): void {
    this.#tasks.delete(task.id);
    this.#count(task, -1);
  }

  /** Counts data that a task stores outside its events, such as webhooks. */
  addBytes(task: Task, bytes: number): void {
    this.#count(task, -1);
    task.bytes += bytes;
    this.#count(task, 1);
    this.#changed.add(task);
  }

  /** Returns an inbound caller's disk usage by task state, including this batch's changes. */
  async bytesByState({
    endpointId,
    caller,
  }: Owner): Promise<Pick<Tables["task_counts"], "state" | "bytes">[]> {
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
  #count({ endpointId, caller, peer, bytes: size, life: { state } }: Task, sign: 1 | -1): void {
    const key = `${endpointId} ${caller} ${state}${peer && ` ${peer}`}`;
    const { count = 0, bytes = 0 } = this.#counts.get(key) ?? {};
    this.#counts.set(key, {
      endpoint_id: endpointId,
      caller,
      peer,
      state,
      count: count + sign,
      bytes: bytes + sign * size,
    });
  }

  audit(note: AuditNote): void {
    this.#audit.push({ ...note, id: uuid(), at: this.now });
  }

  /** Writes the tasks that have changed so far, so that a query sees them. */
  async flush(): Promise<void> {
    const rows = [...this.#changed].map((task) => rowOf({ ...task, life: sealLife(this.secret, task.life) }));
    this.#changed.clear();
    for (const slice of slices(rows)) {
      await this.db
        .insertInto("tasks")
        .values(slice)
        .onConflict((conflict) => conflict.column("id").doUpdateSet(CHANGES))
        .execute();
    }
    for (const slice of slices(this.#events.splice(0)))
      await this.db.insertInto("task_events").values(slice).execute();
  }

  async finish(): Promise<void> {
    const { db } = this;
    await this.flush();
    for (const slice of slices(this.#audit)) await db.insertInto("audit").values(slice).execute();
    const unindexed = [...this.#unindexed].map(([task_id, seq]) => ({ task_id, seq }));
    for (const slice of slices(unindexed)) await addToBacklog(db, slice);
    for (const slice of slices([...this.#news])) {
      await db
        .updateTable("webhooks")
        // A webhook that is in back-off keeps its due time.
        .set({ news: sql`news + 1`, due_at: sql`coalesce(due_at, ${this.now})` })
        .where("task_id", "in", slice)
        .execute();
      this.topics.add("webhooks");
    }
    for (const slice of slices(this.#notable))
      if (await queueNotices(this, slice)) this.topics.add("notices");
    // All instances contend for these rows, so they are written last, and sorted to avoid deadlocks.
    const counts = [...this.#counts]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([, row]) => (row.count === 0 && row.bytes === 0 ? [] : row));
    for (const slice of slices(counts)) {
      await db
        .insertInto("task_counts")
        .values(slice)
        .onConflict((conflict) =>
          conflict.columns(["endpoint_id", "caller", "peer", "state"]).doUpdateSet({
            count: sql`task_counts.count + excluded.count`,
            bytes: sql`task_counts.bytes + excluded.bytes`,
          }),
        )
        .execute();
    }
  }

  async #select(narrow: (query: TaskQuery) => TaskQuery, skipLocked: boolean): Promise<Task[]> {
    let query = narrow(this.db.selectFrom("tasks")).selectAll();
    // SQLite has one writer, and so needs no row locks.
    if (isShared(this.db)) query = skipLocked ? query.forUpdate().skipLocked() : query.forUpdate();
    return (await query.execute()).map((row) => {
      const known = this.#tasks.get(row.id);
      if (known) return known;
      const task = taskOf(row);
      task.life = unsealLife(this.secret, task.life);
      this.#tasks.set(task.id, task);
      return task;
    });
  }
}
