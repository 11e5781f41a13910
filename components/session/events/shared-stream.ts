import type { Subscription } from "@/lib/api/events";
import { followEventStream, type StreamConnection, type StreamEvent } from "@/lib/client/events/event-stream";

/**
 * Follows the console's events with one connection for all tabs that have the same agents, because a browser
 * allows only six to a site. The tab that holds the lock reads the stream, and relays it to the others. A page
 * served over plain HTTP has no locks, so it opens no stream, and polls.
 */
export function followSharedStream(
  connection: StreamConnection,
  { agents, documents }: Omit<Subscription, "role">,
  onEvent: (event: StreamEvent) => void,
  signal: AbortSignal,
): void {
  if (!navigator.locks || signal.aborted) return;
  const name = `hermes.events ${[...agents, ...documents].sort().join(" ")}`;
  const otherTabs = new BroadcastChannel(name);
  /** In the tab that reads the stream, the last `open` or `closed`. A tab that joins later needs it. */
  let status: StreamEvent | undefined;
  otherTabs.onmessage = ({ data }: MessageEvent<StreamEvent | "joined">) => {
    if (data !== "joined") onEvent(data);
    else if (status) otherTabs.postMessage(status);
  };
  otherTabs.postMessage("joined");
  signal.addEventListener("abort", () => otherTabs.close());

  function relay(event: StreamEvent): void {
    if (signal.aborted) return;
    if (event.type === "open" || event.type === "closed") status = event;
    otherTabs.postMessage(event);
    onEvent(event);
  }
  const read = () => followEventStream(connection, { role: "viewer", agents, documents }, relay, signal);
  // The request rejects if this tab leaves while it waits for the lock.
  navigator.locks.request(name, { signal }, read).catch(() => {});
}
