import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import type { Report } from "@/lib/a2a/model/work";

/** Reports that the console has not taken, kept in a folder for a later run. Sending one twice does no harm. */
export class Spool {
  /** This run has reports in it. */
  inUse = false;
  readonly #file: string;

  constructor(readonly folder: string) {
    this.#file = join(folder, `${randomUUID()}.json`);
  }

  /** Replaces what this run had kept. */
  async keep(reports: Report[]): Promise<void> {
    this.inUse = reports.length > 0;
    if (!this.inUse) return rm(this.#file, { force: true });
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFileAtomic(this.#file, JSON.stringify({ reports }), { mode: 0o600 });
  }

  /** Hands over what other runs have kept, and then removes it. */
  async empty(take: (reports: Report[]) => Promise<unknown>): Promise<void> {
    const names = await readdir(this.folder).catch(() => []);
    for (const file of names
      .filter((name) => name.endsWith(".json"))
      .map((name) => join(this.folder, name))) {
      await take(JSON.parse(await readFile(file, "utf8")).reports);
      await rm(file, { force: true });
    }
  }
}
