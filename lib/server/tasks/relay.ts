import { randomUUID } from "node:crypto";
import { once } from "node:events";
import pg from "pg";
import type { Signals, Topic } from "./signals";

/** A notification holds under 8,000 bytes, and a topic under 50. */
const TOPICS_AT_ONCE = 150;

/** Passes wake-ups to and from the other instances, until its connection is lost or `signal` is aborted. */
export async function relaySignals(signals: Signals, pool: pg.Pool, signal: AbortSignal): Promise<void> {
  const self = randomUUID();
  // A connection of its own, since one from the pool would stop listening when it was given back.
  const client = new pg.Client(pool.options).on("error", () => {});
  client.on("notification", ({ payload = "" }) => {
    const [sender, ...topics] = payload.split(" ");
    if (sender !== self) for (const topic of topics) signals.emit(topic as Topic);
  });
  try {
    await client.connect();
    await client.query("listen hermes");
    signals.onAnnounce = (topics) => {
      for (let start = 0; start < topics.length; start += TOPICS_AT_ONCE) {
        const payload = [self, ...topics.slice(start, start + TOPICS_AT_ONCE)].join(" ");
        pool.query("select pg_notify('hermes', $1)", [payload]).catch(() => {});
      }
    };
    // Anything may have happened while nobody listened.
    signals.wakeAll();
    await once(client, "end", { signal });
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await client.end();
  }
}
