import { formatError } from "@/lib/network/errors";
import { printNote } from "./output";

const STOP_TIMEOUT_MS = 8000;

/** On SIGINT, SIGTERM or SIGHUP, runs `stop` once and exits. */
export function onStopSignal(stop: () => Promise<void>): void {
  // A write past a file-size limit must fail, not kill the process. Node ignores this signal, but
  // write-file-atomic's clean-up hooks bring its default action back.
  process.on("SIGXFSZ", () => {});
  let stopping = false;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, async () => {
      // Under npm, one Ctrl-C arrives several times.
      if (stopping) return;
      stopping = true;
      setTimeout(() => process.exit(1), STOP_TIMEOUT_MS);
      await stop().catch((error: unknown) => {
        printNote(`error: ${formatError(error)}`);
        process.exit(1);
      });
      process.exit(0);
    });
  }
}
