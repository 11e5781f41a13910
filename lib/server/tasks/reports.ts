import { LRUCache } from "lru-cache";
import { addressesIn } from "@/lib/a2a/guards/emails";
import { proseOf, textBesideProse } from "@/lib/a2a/guards/parts";
import { isLocalCaller } from "@/lib/a2a/model/endpoint";
import type { News, Report, Verdict } from "@/lib/a2a/model/work";
import { type Audience, needsEvents } from "@/lib/a2a/turn-output";
import type { Batch } from "./batch";
import { unsealEvents } from "./sealed-fields";
import { readEvents, type Task, tasksOf } from "./task";
import type { TaskLog } from "./task-log";

/** The email addresses that a caller has sent in a context, by task and turn. */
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

/** What the guard needs from the database for this report. Most reports need nothing. */
async function audienceOf(batch: Batch, task: Task, news: News): Promise<Audience> {
  const { hold } = task.life;
  const audience: Audience = {};
  if (!hold || news.type === "alive" || news.type === "log") return audience;
  if (needsEvents(hold, news)) {
    await batch.flush();
    audience.events = unsealEvents(batch.secret, await readEvents(batch.db, task.id));
  }
  if (!isLocalCaller(task.caller) && (audience.events || JSON.stringify([hold, news]).includes("@"))) {
    const sent = await addressesSentBy(batch, task);
    audience.hidesAddress = (address) => !sent.has(address);
  }
  return audience;
}

export function takeReports(log: TaskLog, endpointId: string, reports: Report[]): Promise<Verdict[]> {
  return log.write(async (batch) => {
    await batch.load(reports.map(({ taskId }) => taskId));
    const verdicts: Verdict[] = [];
    for (const { taskId, lease, n, news } of reports) {
      const task = await batch.get(taskId);
      const audience = task?.endpointId === endpointId && (await audienceOf(batch, task, news));
      verdicts.push(
        audience ? batch.change(task, (change) => change.report(lease, n, news, audience)) : "stop",
      );
    }
    return verdicts;
  });
}
