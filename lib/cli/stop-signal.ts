const STOP_TIMEOUT_MS = 8000;

/** On SIGINT, SIGTERM or SIGHUP, runs `stop` once and exits. */
export function onStopSignal(stop: () => Promise<void>): void {
  // A write past a file-size limit must fail, not kill the process. Node ignores this signal, but
  // write-file-atomic's clean-up hooks bring its default action back.
  process.on("SIGXFSZ", () => {});
  let stopping = false;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      // Under npm, one Ctrl-C arrives several times.
      if (stopping) return;
      stopping = true;
      setTimeout(() => process.exit(1), STOP_TIMEOUT_MS);
      void stop().finally(() => process.exit(0));
    });
  }
}
