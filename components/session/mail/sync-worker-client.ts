import { withRetry } from "@/lib/network/retry";
import type { SyncWorkerEvent, SyncWorkerRequest, WalkRequest, WalkResponse } from "./sync.worker";

const RESTART_BACKOFF = { firstMs: 2000, maxMs: 10_000 };
const NOT_RUNNING = "The code that reads messages could not be loaded from the console.";

let preloaded: Worker | undefined;

/** Starts the worker early, because loading its code takes as long as reading the newest messages. */
export function preloadSyncWorker(): Worker {
  preloaded ??= new Worker(new URL("./sync.worker.ts", import.meta.url), { type: "module" });
  preloaded.onerror = () => {
    preloaded = undefined;
  };
  return preloaded;
}

/** Starts the sync worker, and again if its code fails to load. `onRestart` must resend its set-up. */
export function startSyncWorker(onEvent: (event: SyncWorkerEvent) => void, onRestart: () => void) {
  const stopped = new AbortController();
  const openWalks = new Set<(response: WalkResponse) => void>();
  let worker: Worker | undefined;

  function terminate(): void {
    worker?.terminate();
    worker = undefined;
    for (const respond of openWalks) respond({ error: NOT_RUNNING });
  }

  /** Resolves at the worker's first message. A later error leaves the worker running. */
  const launch = (retries: number) =>
    new Promise<void>((resolve, reject) => {
      worker = preloadSyncWorker();
      preloaded = undefined;
      worker.onerror = reject;
      worker.onmessage = ({ data }) => {
        resolve();
        onEvent(data);
      };
      if (retries > 0) onRestart();
    });
  withRetry(launch, {
    backoff: RESTART_BACKOFF,
    shouldRetry: () => true,
    signal: stopped.signal,
    onRetry() {
      terminate();
      onEvent({ summary: { sync: { status: "offline", error: NOT_RUNNING } } });
    },
  }).catch(() => {});

  return {
    post: (request: SyncWorkerRequest) => worker?.postMessage(request),
    walk: (request: WalkRequest) =>
      new Promise<WalkResponse>((resolve) => {
        if (!worker) return resolve({ error: NOT_RUNNING });
        const { port1, port2 } = new MessageChannel();
        function respond(response: WalkResponse): void {
          openWalks.delete(respond);
          port1.close();
          resolve(response);
        }
        openWalks.add(respond);
        port1.onmessage = ({ data }) => respond(data);
        worker.postMessage(request, [port2]);
      }),
    stop(): void {
      stopped.abort();
      terminate();
    },
  };
}
