import type { PlannedWrites } from "@/lib/client/records/costs";
import type { AppliedEntry, AppliedState } from "./applied-state";
import { hashValue } from "./applied-state";
import { mergeField } from "./merge";

/** One thing to publish. `applied` is what to remember about the name once it is done. */
export type PlannedChange = {
  name: string;
  description: string;
  writes: PlannedWrites;
  run(): Promise<void>;
  applied?: Partial<AppliedEntry>;
};

export type FleetConflict = { name: string; field: string; inFile: string; published: string };

export type FleetProblem = { name: string; error: unknown };

/** What differs between a fleet file and the chain. Making one reads, and writes nothing. */
export class FleetPlan {
  readonly changes: PlannedChange[] = [];
  readonly conflicts: FleetConflict[] = [];
  readonly problems: FleetProblem[] = [];
  /** What is already as the file wants it, and only needs remembering. */
  readonly settled: [name: string, applied: Partial<AppliedEntry>][] = [];
  /** Agents whose name publishes the keys in their key file. */
  readonly verified = new Set<string>();
  /** Agents that must not run, because their key file does not control their name. */
  readonly unusable = new Set<string>();

  constructor(
    readonly state: AppliedState,
    readonly overwrite: boolean,
  ) {}

  /** Returns what to remember if the field must be published. A field that the file leaves out is left alone. */
  compare(
    name: string,
    field: string,
    inFile: string | undefined,
    published = "",
  ): AppliedEntry["fields"] | undefined {
    if (inFile === undefined) return undefined;
    const fields = { [field]: hashValue(inFile) };
    const outcome = mergeField(inFile, published, this.state.get(name).fields[field]);
    if (outcome === "publish" || (outcome === "conflict" && this.overwrite)) return fields;
    if (outcome === "same") this.settled.push([name, { fields }]);
    if (outcome === "conflict") this.conflicts.push({ name, field, inFile, published });
    return undefined;
  }
}
