let preloaded: Worker | undefined;

/** Starts the worker early, because loading its code takes as long as reading the newest messages. */
export function preloadSyncWorker(): Worker {
  preloaded ??= new Worker(new URL("./sync.worker.ts", import.meta.url), { type: "module" });
  return preloaded;
}

export function takeSyncWorker(): Worker {
  const worker = preloadSyncWorker();
  preloaded = undefined;
  return worker;
}
