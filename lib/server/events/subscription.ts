import type { AgentEventType, ConsoleEvent, Subscription } from "@/lib/api/events";
import { sleep } from "@/lib/network/retry";
import type { AgentEndpoint } from "../agents/endpoints";
import type { SignalTopic, TaskSignals } from "../tasks/signals";

/** Access is checked when a stream opens, so each one ends after this long, and its client opens another. */
const STREAM_LIFETIME_MS = 10 * 60_000;

/** Events are sent at most this often, and repeats in between are merged. A viewer reloads whole screens. */
const MIN_GAP_MS = { runner: 100, viewer: 500 };

const EVENT_TYPES: Record<Subscription["role"], AgentEventType[]> = {
  runner: ["queued", "settings", "runners", "decisions"],
  viewer: ["tasks", "settings", "runners", "turns"],
};

type StreamOptions = Pick<Subscription, "role" | "documents"> & {
  endpoints: AgentEndpoint[];
  signal: AbortSignal;
};

/** Listens from now on, and gives the events until the client hangs up, the console stops or time is up. */
export function subscribeToEvents(
  signals: TaskSignals,
  { role, documents, endpoints, signal }: StreamOptions,
): AsyncGenerator<ConsoleEvent> {
  const topics = new Map<SignalTopic, ConsoleEvent>([["block", { type: "block" }]]);
  for (const id of documents) topics.set(`document:${id}`, { type: "document" });
  for (const { id, name } of endpoints)
    for (const type of EVENT_TYPES[role]) topics.set(`${type}:${id}`, { type, agent: name });

  const due = new Set<ConsoleEvent>();
  let arrived = new AbortController();
  const unsubscribes = [...topics].map(([topic, event]) =>
    signals.on(topic, () => {
      due.add(event);
      arrived.abort();
    }),
  );
  // A client that has stopped reading never resumes the generator, so the clean-up cannot be left to it.
  const timer = setTimeout(end, STREAM_LIFETIME_MS).unref();
  let ended = false;
  function end(): void {
    ended = true;
    clearTimeout(timer);
    for (const unsubscribe of unsubscribes) unsubscribe();
    arrived.abort();
  }
  if (signal.aborted) end();
  else signal.addEventListener("abort", end);

  return (async function* () {
    while (!ended && !signals.closed) {
      arrived = new AbortController();
      if (due.size === 0) await sleep(STREAM_LIFETIME_MS, arrived.signal);
      if (ended || signals.closed) break;
      const batch = [...due];
      due.clear();
      yield* batch;
      await sleep(MIN_GAP_MS[role]);
    }
    end();
  })();
}
