import { randomBytes } from "node:crypto";
import { statfs } from "node:fs/promises";
import type { Database } from "./database";
import { setMetadata } from "./metadata";
import { CANNOT_WRITE_MESSAGE } from "./outages";

const MIN_FREE_BYTES = 2 ** 20;

export async function assertDiskHasRoom(folder: string): Promise<void> {
  const { bavail, bsize, blocks } = await statfs(folder);
  // Some network file systems report no size at all.
  if (blocks > 0 && bavail * bsize < MIN_FREE_BYTES)
    throw new Error(`The disk of ${folder} is full. Free some space on it.`);
}

export class DatabaseWriteCheck {
  #failed = false;

  /** `folder` is the data folder, or undefined if the console keeps no database in it. */
  constructor(
    readonly folder: string | undefined,
    readonly onOutage?: (error: Error) => void,
  ) {}

  readonly onWriteFailure = (): void => {
    this.#failed = true;
    this.onOutage?.(new Error(CANNOT_WRITE_MESSAGE));
  };

  /** Rejects unless a write works now. */
  async check(db: Database): Promise<void> {
    if (this.folder) await assertDiskHasRoom(this.folder);
    // After a failed write, small writes may still fit, so only a large one proves recovery.
    if (this.#failed) await setMetadata(db, "probe", "x".repeat(MIN_FREE_BYTES));
    this.#failed = false;
    // The value is random because SQLite skips a write that changes nothing.
    await setMetadata(db, "probe", randomBytes(8).toString("hex"));
  }
}
