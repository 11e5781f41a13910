import { explain } from "@/lib/network/errors";

/** `detail` says what was found and, unless all is well, how to mend it. */
export type Finding = { check: string; status: "ok" | "warn" | "fail"; detail: string };

/** What works, but may not be what the operator wants. */
export class Caution extends Error {}

export class Findings {
  readonly all: Finding[] = [];

  constructor(readonly onFinding: (finding: Finding) => void) {}

  /** Runs one check, and gives its value to the checks that depend on it. */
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
