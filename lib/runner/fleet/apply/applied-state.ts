import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { HermesError } from "@/lib/protocol/errors";

const entrySchema = z.looseObject({
  /** The hash of each field's value in the file, when it was last applied. */
  fields: z.record(z.string(), z.string()).default({}),
  /** A biome's members in the file, when they were last applied. */
  members: z.array(z.string()).optional(),
  /** The block before a new agent was created. Its first run answers the messages after it. */
  since: z.int().optional(),
  /** The name's owner when it was first applied. The fleet's agents accept it only under that owner. */
  owner: z.string().optional(),
});
export type AppliedEntry = z.infer<typeof entrySchema>;

const stateSchema = z.record(z.string(), entrySchema);

export const hashValue = (value: string): string => createHash("sha256").update(value).digest("hex");

/** What a fleet file last applied on one network, by name. It tells the file's edits from other people's. */
export class AppliedState {
  readonly #file: string;
  readonly #entries: Map<string, AppliedEntry>;

  constructor(stateFolder: string, networkId: string) {
    this.#file = join(stateFolder, `applied.${networkId}.json`);
    try {
      const stored = existsSync(this.#file) ? JSON.parse(readFileSync(this.#file, "utf8")) : {};
      this.#entries = new Map(Object.entries(stateSchema.parse(stored)));
    } catch (cause) {
      const message = `${this.#file} cannot be read. Delete it: whatever then differs from the fleet's file is shown, and left alone.`;
      throw new HermesError("STATE_UNREADABLE", message, { cause });
    }
  }

  get(name: string): AppliedEntry {
    return this.#entries.get(name) ?? { fields: {} };
  }

  update(name: string, change: Partial<AppliedEntry>): void {
    const before = this.get(name);
    const after = { ...before, ...change, fields: { ...before.fields, ...change.fields } };
    if (JSON.stringify(after) === JSON.stringify(before)) return;
    this.#entries.set(name, after);
    writeFileAtomic.sync(this.#file, JSON.stringify(Object.fromEntries(this.#entries), null, 2), {
      mode: 0o600,
    });
  }
}
