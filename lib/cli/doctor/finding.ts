import { explain } from "@/lib/network/errors";

/** `detail` says what was found and, for a problem, how to fix it. */
export type Finding = { check: string; status: "ok" | "warn" | "fail"; detail: string };

/** Thrown by a check to report a warning rather than a failure. */
export class Caution extends Error {}

export class Findings {
  readonly all: Finding[] = [];

  constructor(readonly onFinding: (finding: Finding) => void) {}

  /** Runs one check and records its result. Returns its value, or `undefined` if it threw. */
  async check<T>(
    check: string,
    examine: () => T | Promise<T>,
    describe: (value: T) => string = String,
  ): Promise<T | undefined> {
    let value: T | undefined;
    let finding: Finding;
    try {
      value = await examine();
      finding = { check, status: "ok", detail: describe(value) };
    } catch (error) {
      finding = { check, status: error instanceof Caution ? "warn" : "fail", detail: explain(error) };
    }
    this.add(finding);
    return value;
  }

  add(finding: Finding): void {
    this.all.push(finding);
    this.onFinding(finding);
  }
}

export const advising =
  (advice: string) =>
  (cause: unknown): never => {
    throw new Error(`${explain(cause).replace(/\.?$/, ".")} ${advice}`, { cause });
  };
