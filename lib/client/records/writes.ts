import type { RecordValues } from "@/lib/network/ens/write-records";
import type { BiomeChange, Charter } from "@/lib/protocol/biome-change";
import { RECORD_KEY } from "@/lib/protocol/records";

/** A paired machine's id, and the name of one of its back ends. */
export type RunOn = { machine: string; backend: string };

/**
 * A key rotation or a repair. Both publish whatever records `agents` lack, after giving new keys to those
 * whose public key is in `retire`. An agent that has already rotated away from that key is not rotated again.
 */
export type KeyChange = {
  /** Only `repair` may reclaim a name that points elsewhere. `replace` also rotates agents on an old seed. */
  purpose: "rotate" | "replace" | "finish" | "repair";
  agents: string[];
  retire: string[];
  /** A published key that this device does not have, and that the user has chosen to overwrite. */
  overwrite?: string;
};

/** A write that the user requested. It is plain data, and holds nothing sealed or signed. */
export type RecordWrite =
  | { kind: "create-biome"; name: string; agent: string; draft: Charter & { members: string[] } }
  /** `from` is the charter that an edit of the goal or the rules started from. */
  | { kind: "change-biome"; name: string; agent: string; change: BiomeChange; from?: Charter }
  /** `basedOn` is the text that the edit started from. */
  | { kind: "text"; what: "Anima" | "Animus"; name: string; agent: string; text: string; basedOn?: string }
  | { kind: "records"; agent: string; values: RecordValues }
  | { kind: "top-up"; agent: string }
  /** Each of the agents gets `anima`, and is assigned to `runOn`. */
  | { kind: "create-agents"; agents: string[]; anima?: string; runOn?: RunOn }
  | { kind: "retire"; agent: string }
  | ({ kind: "keys" } & KeyChange);

/** The names whose records the write sets. A rotation also sets its agents' biomes, which are not listed. */
export function namesWrittenBy(write: RecordWrite): string[] {
  if ("agents" in write) return write.agents;
  if (write.kind === "top-up") return [];
  return ["name" in write ? write.name : write.agent];
}

const changesKeysOf = (write: RecordWrite, other: RecordWrite): boolean =>
  write.kind === "keys" && "agent" in other && write.agents.includes(other.agent);

const retiresMemberOf = (write: RecordWrite, other: RecordWrite): boolean =>
  write.kind === "retire" && other.kind === "change-biome" && !!other.change.remove?.includes(write.agent);

export const mustRunInOrder = (a: RecordWrite, b: RecordWrite): boolean =>
  namesWrittenBy(a).some((name) => namesWrittenBy(b).includes(name)) ||
  [changesKeysOf, retiresMemberOf].some((affects) => affects(a, b) || affects(b, a));

/** The members that `writes`, applied in order, remove from `biome`. */
export function membersRemovedBy(writes: RecordWrite[], biome: string): string[] {
  return writes.reduce<string[]>((leavers, write) => {
    if (write.kind !== "change-biome" || write.name !== biome) return leavers;
    const { add = [], remove = [] } = write.change;
    return [...new Set([...leavers.filter((name) => !add.includes(name)), ...remove])];
  }, []);
}

const KEY_CHANGE_LABELS: Record<KeyChange["purpose"], string> = {
  rotate: "Rotate the keys of",
  replace: "Replace the keys of",
  finish: "Finish the rotation of",
  repair: "Repair the records of",
};

const describeNames = (names: string[]): string =>
  names.length === 1 ? names.join() : `${names.length} agents`;

export function describeRecordWrite(write: RecordWrite): string {
  switch (write.kind) {
    case "create-biome":
      return `Create the biome ${write.name}`;
    case "change-biome": {
      const { add = [], remove = [], goal, rules } = write.change;
      if (add.length > 0 && remove.length > 0) return `Change the members of ${write.name}`;
      if (remove.length > 0) return `Remove ${describeNames(remove)} from ${write.name}`;
      if (add.length > 0) return `Add ${describeNames(add)} to ${write.name}`;
      return (goal ?? rules) === undefined ? `Repair ${write.name}` : `Publish the charter of ${write.name}`;
    }
    case "text":
      return `Publish the ${write.what} of ${write.name}`;
    case "records":
      return `Publish the ${RECORD_KEY.description in write.values ? "description" : "records"} of ${write.agent}`;
    case "top-up":
      return `Top up ${write.agent}`;
    case "create-agents":
      return `Create ${describeNames(write.agents)}`;
    case "retire":
      return `Retire ${write.agent}`;
    case "keys":
      return `${KEY_CHANGE_LABELS[write.purpose]} ${describeNames(write.agents)}`;
  }
}
