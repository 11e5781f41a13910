import { createParser } from "eventsource-parser";
import { anonymousClient } from "@/lib/api/client";
import type { ConsoleSession } from "@/lib/api/console-session";
import {
  type ConsoleEvent,
  consoleEventSchema,
  eventsApi,
  STREAM_KEEP_ALIVE_MS,
  type Subscription,
} from "@/lib/api/events";
import { backoffDelay, sleep } from "@/lib/network/retry";

/** `closed` does not come from the console. It means that events may be missed until the next `open`. */
export type StreamEvent = ConsoleEvent | { type: "closed" };

export type StreamConnection = { url: string; session: ConsoleSession };

const RECONNECT_BACKOFF = { firstMs: 500, maxMs: 10_000 };
const SILENCE_MS = 2.5 * STREAM_KEEP_ALIVE_MS;
/** A stream that lasts this long has worked, so the back-off starts again. */
const STABLE_MS = 5000;
/** The longest event is `open`, with a thousand names. */
const MAX_EVENT_LENGTH = 1024 * 1024;

/** Reads the console's events until `signal` aborts, and reconnects whenever the stream ends. */
export async function followEventStream(
  connection: StreamConnection,
  subscription: Subscription,
  onEvent: (event: StreamEvent) => void,
  signal: AbortSignal,
): Promise<void> {
  for (let failures = 0; !signal.aborted; ) {
    const startedAt = Date.now();
    const endedCleanly = await readStream(connection, subscription, onEvent, signal).then(
      () => true,
      () => false,
    );
    const wasStable = Date.now() - startedAt > STABLE_MS;
    if (wasStable) failures = 0;
    // The console ends each stream in time. The next one's `open` covers the moment in between.
    if (signal.aborted || (endedCleanly && wasStable)) continue;
    onEvent({ type: "closed" });
    await sleep(backoffDelay(failures++, RECONNECT_BACKOFF), signal);
  }
}

async function readStream(
  { url, session }: StreamConnection,
  body: Subscription,
  onEvent: (event: StreamEvent) => void,
  stop: AbortSignal,
): Promise<void> {
  const hangUp = new AbortController();
  const abort = () => hangUp.abort();
  const parser = createParser({
    maxBufferSize: MAX_EVENT_LENGTH,
    onEvent({ data }) {
      // A newer console may send types that this client does not know.
      const event = consoleEventSchema.safeParse(JSON.parse(data)).data;
      if (event) onEvent(event);
    },
  });
  let silence = setTimeout(abort, SILENCE_MS);
  stop.addEventListener("abort", abort);
  try {
    const request = { body, token: session.token, signal: hangUp.signal, streams: true };
    const response = await anonymousClient(url)(eventsApi.subscribe, request);
    const decoder = new TextDecoder();
    for await (const chunk of response.chunks()) {
      clearTimeout(silence);
      silence = setTimeout(abort, SILENCE_MS);
      parser.feed(decoder.decode(chunk, { stream: true }));
    }
  } finally {
    clearTimeout(silence);
    stop.removeEventListener("abort", abort);
    abort();
  }
}
