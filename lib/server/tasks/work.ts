import { createHash, randomUUID } from "node:crypto";
import { filterParts } from "@/lib/a2a/guards/inbound";
import { partsAsText, promptOf } from "@/lib/a2a/guards/prompt";
import type { TaskEvent } from "@/lib/a2a/model/events";
import type { Part } from "@/lib/a2a/model/message";
import { storyOf } from "@/lib/a2a/model/story";
import type { Report, Turn, Verdict } from "@/lib/a2a/model/work";
import type { MessageEvent } from "./submit";
import { readEventsOfAll, type Task } from "./task";
import type { TaskLog } from "./task-log";

/** A runner hears of a cancel in the answer to its next report, so it reports at least this often. */
const LONGEST_HEARTBEAT_MS = 1000;

type Offer = { endpointId: string; runner: string; max: number; deadlineMs: number };

/** Offers the oldest queued tasks to a runner. */
export async function offerTurns(
  log: TaskLog,
  { endpointId, runner, max, deadlineMs }: Offer,
): Promise<Turn[]> {
  const lease = randomUUID();
  const offered = await log.write(async (batch) => {
    const free = await batch.find(
      (query) =>
        query
          .where("endpoint_id", "=", endpointId)
          .where("state", "=", "queued")
          .where(({ or, eb }) => or([eb("offered_until", "is", null), eb("offered_until", "<=", batch.now)]))
          .orderBy("id")
          .limit(max),
      { skipLocked: true },
    );
    // Copies, since a later write of this batch may change a task again.
    return free
      .filter((task) => batch.change(task, (change) => change.offer(lease, runner)))
      .map((task) => ({ ...task }));
  });
  const events = await readEventsOfAll(log.db, offered);
  const heartbeatMs = Math.min(LONGEST_HEARTBEAT_MS, deadlineMs / 4);
  return offered.map((task, index) => ({ ...turnOf(task, events[index] ?? []), lease, heartbeatMs }));
}

const guardedParts = ({ message, filtered }: MessageEvent): Part[] =>
  filtered ? filterParts(message.parts).parts : message.parts;

function turnOf(
  { id, endpointId, caller, contextId }: Task,
  events: TaskEvent[],
): Omit<Turn, "lease" | "heartbeatMs"> {
  const lastStart = events.findLast(({ type }) => type === "started")?.seq ?? 0;
  const unanswered = events.filter((event) => event.type === "message").filter(({ seq }) => seq > lastStart);
  const parts = unanswered.flatMap(guardedParts);
  const earlier = events.flatMap((event): TaskEvent[] => {
    if (event.type !== "message") return [event];
    return event.seq > lastStart
      ? []
      : [{ ...event, message: { ...event.message, parts: guardedParts(event) } }];
  });
  return {
    taskId: id,
    messageId: unanswered.at(-1)?.message.messageId ?? "",
    contextId: createHash("sha256").update(`${endpointId} ${caller} ${contextId}`).digest("hex").slice(0, 32),
    prompt: promptOf(parts),
    parts,
    history: storyOf(earlier).history.map(({ role, message }) => ({
      role,
      text: partsAsText(message.parts),
    })),
  };
}

export function takeReports(log: TaskLog, endpointId: string, reports: Report[]): Promise<Verdict[]> {
  return log.write(async (batch) => {
    await batch.load(reports.map(({ taskId }) => taskId));
    const verdicts: Verdict[] = [];
    for (const { taskId, lease, n, news } of reports) {
      const task = await batch.get(taskId);
      verdicts.push(
        task?.endpointId === endpointId
          ? batch.change(task, (change) => change.report(lease, n, news))
          : "stop",
      );
    }
    return verdicts;
  });
}

/** Fails what an earlier run of this runner had started, and frees what it had on offer. */
export function interruptRunner(log: TaskLog, endpointId: string, runner: string): Promise<void> {
  return log.write(async (batch) => {
    const held = await batch.find((query) =>
      query
        .where("endpoint_id", "=", endpointId)
        .where("state", "in", ["queued", "working"])
        .where("hold", "!=", "null"),
    );
    for (const task of held) batch.change(task, (change) => change.interrupt(runner));
  });
}
