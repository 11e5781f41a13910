import type { AgentEventType, ConsoleEvent, Subscription } from "@/lib/api/events";
import type { AgentEndpoint } from "../agents/endpoints";
import type { SignalTopic, TaskSignals } from "../tasks/signals";

/** Access is checked when a stream opens, so each one ends after this long, and its client opens another. */
const STREAM_LIFETIME_MS = 10 * 60_000;

/**
 * An event is sent at once, and its repeats at most this often, because a viewer reloads whole screens. A block
 * of messages never waits, since only its parties act on it.
 */
const MIN_GAP_MS = { runner: 100, viewer: 500 };
/** A client that reads slowly gets a plain `block` event in place of a longer list. */
const MAX_PARTIES = 200;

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
  const parties = new Set<string>();
  const repeatAt = new Map<ConsoleEvent, number>();
  let resume = () => {};
  const unsubscribes = [...topics].map(([topic, event]) =>
    signals.on(topic, (listed) => {
      if (listed && parties.size + listed.length <= MAX_PARTIES) for (const each of listed) parties.add(each);
      else if (due.has(event) && !signals.closed) return;
      else due.add(event);
      resume();
    }),
  );
  // A client that has stopped reading never resumes the generator, so the clean-up cannot be left to it.
  const timer = setTimeout(end, STREAM_LIFETIME_MS).unref();
  let ended = false;
  function end(): void {
    ended = true;
    clearTimeout(timer);
    for (const unsubscribe of unsubscribes) unsubscribe();
    resume();
  }
  if (signal.aborted) end();
  else signal.addEventListener("abort", end);

  function takeReady(): ConsoleEvent[] {
    const now = performance.now();
    const ready = [...due].filter((event) => (repeatAt.get(event) ?? 0) <= now);
    for (const event of ready) {
      due.delete(event);
      repeatAt.set(event, now + MIN_GAP_MS[role]);
    }
    if (parties.size > 0) ready.unshift({ type: "block", parties: [...parties] });
    parties.clear();
    return ready;
  }

  async function waitForSignalOrRepeat(): Promise<void> {
    const nextAt = Math.min(...[...due].map((event) => repeatAt.get(event) ?? 0));
    const repeat = due.size > 0 ? setTimeout(() => resume(), nextAt - performance.now()) : undefined;
    await new Promise<void>((resolve) => {
      resume = resolve;
    });
    clearTimeout(repeat);
  }

  return (async function* () {
    while (!ended && !signals.closed) {
      const ready = takeReady();
      if (ready.length > 0) yield* ready;
      else await waitForSignalOrRepeat();
    }
    end();
  })();
}
