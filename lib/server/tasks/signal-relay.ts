import { randomUUID } from "node:crypto";
import { once } from "node:events";
import pg from "pg";
import type { SignalTopic, TaskSignals } from "./signals";

/** A NOTIFY payload must be under 8,000 bytes, and a topic is under 50. */
const MAX_TOPICS_PER_NOTIFY = 150;

/** Relays signals between instances with LISTEN/NOTIFY, until the connection drops or `signal` aborts. */
export async function relaySignals(signals: TaskSignals, pool: pg.Pool, signal: AbortSignal): Promise<void> {
  const self = randomUUID();
  // This needs a dedicated connection, because a pooled one stops listening when it is returned.
  const client = new pg.Client(pool.options).on("error", () => {});
  client.on("notification", ({ payload = "" }) => {
    const [sender, ...topics] = payload.split(" ");
    if (sender !== self) for (const topic of topics) signals.emit(topic as SignalTopic);
  });
  try {
    await client.connect();
    await client.query("listen hermes");
    signals.onBroadcast = (topics) => {
      for (let start = 0; start < topics.length; start += MAX_TOPICS_PER_NOTIFY) {
        const payload = [self, ...topics.slice(start, start + MAX_TOPICS_PER_NOTIFY)].join(" ");
        pool.query("select pg_notify('hermes', $1)", [payload]).catch(() => {});
      }
    };
    // Signals may have been missed while the connection was down.
    signals.wakeAll();
    await once(client, "end", { signal });
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await client.end();
  }
}
