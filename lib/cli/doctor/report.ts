import { formatError } from "@/lib/network/errors";

/** `detail` says what was found and, for a problem, how to fix it. */
export type DoctorFinding = { check: string; status: "ok" | "warn" | "fail"; detail: string };

/** Thrown by a check to report a warning rather than a failure. */
export class CheckWarningError extends Error {}

export class DoctorReport {
  readonly all: DoctorFinding[] = [];

  constructor(readonly onFinding: (finding: DoctorFinding) => void) {}

  /** Runs one check and records its result. Returns its value, or `undefined` if it threw. */
  async check<T>(
    check: string,
    run: () => T | Promise<T>,
    describe: (value: T) => string = String,
  ): Promise<T | undefined> {
    try {
      const value = await run();
      this.add({ check, status: "ok", detail: describe(value) });
      return value;
    } catch (error) {
      const status = error instanceof CheckWarningError ? "warn" : "fail";
      this.add({ check, status, detail: formatError(error) });
      return undefined;
    }
  }

  add(finding: DoctorFinding): void {
    this.all.push(finding);
    this.onFinding(finding);
  }
}

export const rethrowWithAdvice =
  (advice: string) =>
  (cause: unknown): never => {
    throw new Error(`${formatError(cause).replace(/\.?$/, ".")} ${advice}`, { cause });
  };
