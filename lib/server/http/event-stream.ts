import { toUtf8 } from "@/lib/protocol/text";

/** The official Python client of A2A gives up after 5 seconds of silence. */
const KEEP_ALIVE_MS = 2000;

/** Sends `first` and then `rest` as server-sent events, with backpressure. */
export function eventStreamResponse(
  first: unknown,
  rest: AsyncIterator<unknown> | Iterator<unknown>,
  keepAliveMs = KEEP_ALIVE_MS,
): Response {
  const frame = (value: unknown) => toUtf8(`data: ${JSON.stringify(value)}\n\n`);
  const body = new ReadableStream<Uint8Array>({
    start: (controller) => controller.enqueue(frame(first)),
    async pull(controller) {
      const keepAlive = () => controller.desiredSize && controller.enqueue(toUtf8(": keep-alive\n\n"));
      const timer = setInterval(keepAlive, keepAliveMs);
      const next = await Promise.resolve(rest.next()).finally(() => clearInterval(timer));
      if (next.done) controller.close();
      else controller.enqueue(frame(next.value));
    },
    async cancel() {
      await rest.return?.();
    },
  });
  const unbuffered = { "cache-control": "no-cache, no-transform", "x-accel-buffering": "no" };
  return new Response(body, { headers: { "content-type": "text/event-stream", ...unbuffered } });
}
