import { LRUCache } from "lru-cache";
import { addressesIn } from "@/lib/a2a/guards/emails";
import { proseOf, textBesideProse } from "@/lib/a2a/guards/parts";
import type { HidesAddress } from "@/lib/a2a/life";
import { isLocalCaller } from "@/lib/a2a/model/endpoint";
import type { News, Report, Verdict } from "@/lib/a2a/model/work";
import { LIMITS } from "@/lib/protocol/limits";
import type { Batch } from "./batch";
import { readEvents, type Task, tasksOf } from "./task";
import type { TaskLog } from "./task-log";

/** Caches the email addresses that a caller has sent in a context, keyed by task and turn. */
const sentAddresses = new LRUCache<string, Set<string>>({
  maxSize: 500_000,
  sizeCalculation: ({ size }) => size + 100,
});

async function addressesSentBy(batch: Batch, task: Task): Promise<Set<string>> {
  const key = `${task.id} ${task.life.turns}`;
  const known = sentAddresses.get(key);
  if (known) return known;
  await batch.flush();
  const addresses = new Set<string>();
  const inContext = await tasksOf(batch.db, task)
    .select("id")
    .where("context_id", "=", task.contextId)
    .execute();
  for (const { id } of inContext) {
    const parts = (await readEvents(batch.db, id)).flatMap((event) =>
      event.type === "message" ? event.message.parts : [],
    );
    for (const text of [...proseOf(parts), ...parts.map(textBesideProse)])
      for (const address of addressesIn(text)) addresses.add(address);
  }
  sentAddresses.set(key, addresses);
  return addresses;
}

/** Decides which email addresses the guard redacts. Most reports contain none, and need no look-up. */
async function addressRuleFor(batch: Batch, task: Task, news: News): Promise<HidesAddress | undefined> {
  const { hold } = task.life;
  if (!hold || news.type === "alive" || news.type === "log" || isLocalCaller(task.caller)) return undefined;
  if (!hold.pending?.length && !JSON.stringify([hold, news]).includes("@")) return undefined;
  const sent = await addressesSentBy(batch, task);
  return (address) => !sent.has(address);
}

/** Whether the report may complete an artifact or end the turn, including by exceeding the output limit. */
function needsChunks({ life: { hold } }: Task, news: News): boolean {
  if (!hold?.pending?.length) return false;
  if (news.type === "finish" || (news.type === "artifact" && news.last)) return true;
  return hold.bytes + Buffer.byteLength(JSON.stringify(news)) > LIMITS.outputBytes;
}

export function takeReports(log: TaskLog, endpointId: string, reports: Report[]): Promise<Verdict[]> {
  return log.write(async (batch) => {
    await batch.load(reports.map(({ taskId }) => taskId));
    const verdicts: Verdict[] = [];
    for (const { taskId, lease, n, news } of reports) {
      const task = await batch.get(taskId, { chunks: false });
      if (task?.endpointId !== endpointId) {
        verdicts.push("stop");
        continue;
      }
      if (needsChunks(task, news)) await batch.get(taskId);
      const hidesAddress = await addressRuleFor(batch, task, news);
      verdicts.push(batch.change(task, (change) => change.report(lease, n, news, hidesAddress)));
    }
    return verdicts;
  });
}
