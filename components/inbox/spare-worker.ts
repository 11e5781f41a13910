let spare: Worker | undefined;

/** Starts the worker early, because loading its code takes as long as reading the newest messages. */
export function prepareWorker(): Worker {
  spare ??= new Worker(new URL("./sync.worker.ts", import.meta.url), { type: "module" });
  return spare;
}

export function takeWorker(): Worker {
  const worker = prepareWorker();
  spare = undefined;
  return worker;
}
