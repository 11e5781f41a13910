import { LRUCache } from "lru-cache";
import { isLocalCaller } from "@/lib/a2a/endpoint";
import { listEmailAddresses } from "@/lib/a2a/guards/emails";
import { nonProseText, proseOf } from "@/lib/a2a/guards/parts";
import type { EmailFilter } from "@/lib/a2a/state-machine";
import type { ReportVerdict, WorkerEvent, WorkerReport } from "@/lib/a2a/task/worker-protocol";
import { LIMITS } from "@/lib/protocol/limits";
import type { TaskBatch } from "./batch";
import { readTaskEvents, type StoredTask, selectOwnedTasks } from "./task";
import type { TaskLog } from "./task-log";

/** Caches the email addresses that a caller has sent in a context, keyed by task and turn. */
const sentAddresses = new LRUCache<string, Set<string>>({
  maxSize: 500_000,
  sizeCalculation: ({ size }) => size + 100,
});

async function addressesSentBy(batch: TaskBatch, task: StoredTask): Promise<Set<string>> {
  const key = `${task.id} ${task.record.turns}`;
  const known = sentAddresses.get(key);
  if (known) return known;
  await batch.flush();
  const addresses = new Set<string>();
  const inContext = await selectOwnedTasks(batch.db, task)
    .select("id")
    .where("context_id", "=", task.contextId)
    .execute();
  for (const { id } of inContext) {
    const parts = (await readTaskEvents(batch.db, id)).flatMap((event) =>
      event.type === "message" ? event.message.parts : [],
    );
    for (const text of [...proseOf(parts), ...parts.map(nonProseText)])
      for (const address of listEmailAddresses(text)) addresses.add(address);
  }
  sentAddresses.set(key, addresses);
  return addresses;
}

/** Decides which email addresses the guard redacts. Most reports contain none, and need no look-up. */
async function getAddressFilter(
  batch: TaskBatch,
  task: StoredTask,
  event: WorkerEvent,
): Promise<EmailFilter | undefined> {
  const { lease } = task.record;
  if (!lease || event.type === "alive" || event.type === "log" || isLocalCaller(task.caller))
    return undefined;
  if (!lease.pending?.length && !JSON.stringify([lease, event]).includes("@")) return undefined;
  const sent = await addressesSentBy(batch, task);
  return (address) => !sent.has(address);
}

/** Whether the report may complete an artifact or end the turn, including by exceeding the output limit. */
function needsChunks({ record: { lease } }: StoredTask, event: WorkerEvent): boolean {
  if (!lease?.pending?.length) return false;
  if (event.type === "finish" || (event.type === "artifact" && event.last)) return true;
  return lease.bytes + Buffer.byteLength(JSON.stringify(event)) > LIMITS.outputBytes;
}

export function applyRunnerReports(
  log: TaskLog,
  endpointId: string,
  reports: WorkerReport[],
): Promise<ReportVerdict[]> {
  return log.write(async (batch) => {
    await batch.load(reports.map(({ taskId }) => taskId));
    const verdicts: ReportVerdict[] = [];
    for (const { taskId, lease, n, news: event } of reports) {
      const task = await batch.get(taskId, { chunks: false });
      if (task?.endpointId !== endpointId) {
        verdicts.push("stop");
        continue;
      }
      if (needsChunks(task, event)) await batch.get(taskId);
      const hidesAddress = await getAddressFilter(batch, task, event);
      verdicts.push(batch.change(task, (machine) => machine.report(lease, n, event, hidesAddress)));
    }
    return verdicts;
  });
}
