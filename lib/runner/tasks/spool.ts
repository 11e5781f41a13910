import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import type { LinkedReport } from "@/lib/a2a/model/runners";
import type { Identity } from "@/lib/client/agent";
import { sealValue, unsealValue } from "@/lib/client/private-store";
import { explain } from "@/lib/network/errors";
import { sealedSchema } from "@/lib/protocol/box";
import { DAMAGED } from "../journal";

export const SPOOL_FOLDER = "unsent";

// Version 0.1.0 wrote the reports in the clear.
const fileSchema = z.union([sealedSchema, z.object({ reports: z.array(z.custom<LinkedReport>()) })]);

export function parseSpoolFile(text: string, identity: Identity): LinkedReport[] {
  let stored: z.infer<typeof fileSchema>;
  try {
    stored = fileSchema.parse(JSON.parse(text));
  } catch {
    // The parser's own message would quote the file.
    throw new Error("it is cut short, or is not a runner's file");
  }
  const reports = "reports" in stored ? stored.reports : unsealValue<LinkedReport[]>(identity, stored);
  if (!reports) throw new Error("this agent's key does not open it");
  return reports;
}

/** Reports that the console has not taken, kept sealed for a later run. Sending one twice does no harm. */
export class Spool {
  /** This run has reports that the console has not taken. */
  inUse = false;
  readonly folder: string;
  readonly #file: string;

  constructor(
    stateFolder: string,
    readonly identity: Identity,
    readonly onNotice: (text: string) => void,
  ) {
    this.folder = join(stateFolder, SPOOL_FOLDER);
    this.#file = join(this.folder, `${randomUUID()}.json`);
  }

  /** Replaces what this run had kept. */
  async keep(reports: LinkedReport[]): Promise<void> {
    this.inUse = reports.length > 0;
    if (!this.inUse) return rm(this.#file, { force: true });
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFileAtomic(this.#file, JSON.stringify(sealValue(this.identity, reports)), { mode: 0o600 });
  }

  /** Hands over what other runs have kept, and then removes it. A file that cannot be read is set aside. */
  async empty(take: (reports: LinkedReport[]) => Promise<unknown>): Promise<void> {
    const names = await readdir(this.folder).catch(() => []);
    const files = names.filter((name) => name.endsWith(".json")).map((name) => join(this.folder, name));
    for (const file of files.filter((each) => each !== this.#file)) {
      let reports: LinkedReport[];
      try {
        reports = parseSpoolFile(await readFile(file, "utf8"), this.identity);
      } catch (error) {
        await rename(file, file + DAMAGED);
        this.onNotice(
          `${file} cannot be read (${explain(error)}), and was moved to ${file}${DAMAGED}, which you can delete. ` +
            "Its tasks get their results from the journal, or else fail and can be sent again.",
        );
        continue;
      }
      await take(reports);
      await rm(file, { force: true });
    }
  }
}
