import type { RecordChange } from "@/lib/network/ens/history/record-history";
import type { RecordValues } from "@/lib/network/ens/write-records";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { PinnedReader } from "./pinned-reader";

// An ENS resolver has no compare-and-swap, and a document does not name its predecessor. So each write also
// records which document it meant to replace, which lets any reader detect two conflicting writes.

/** Seven hex digits, so that the lineage of a biome and its Animus fits in one storage slot. */
const prefixOf = (root = ""): string => /^0x([0-9a-f]{7})/.exec(root.trim().toLowerCase())?.[1] ?? "";

/** A new document's root, and its record's history when it was prepared. The last entry is its parent. */
export type LineageEntry = { root: string; after: { root: string }[] };

export const lineageRecord = (entries: LineageEntry[]): RecordValues => ({
  [RECORD_KEY.lineage]: entries
    .map(({ root, after }) => `${prefixOf(root)}:${prefixOf(after.at(-1)?.root)}`)
    .join(" "),
});

/** For each change, the index of the one that it meant to replace: -1 for none, `undefined` if unknown. */
export async function readLineageParents(
  reader: PinnedReader,
  name: string,
  changes: RecordChange[],
): Promise<(number | undefined)[]> {
  if (changes.length < 2) return [];
  const links = new Map<string, string>();
  for (const { block, value } of await reader.changes(name, RECORD_KEY.lineage))
    for (const [child, parent = ""] of value.split(" ").map((link) => link.split(":")))
      if (child) links.set(`${block} ${child}`, parent);
  const prefixes = changes.map(({ value }) => prefixOf(value));
  return changes.map(({ block }, index) => {
    const parent = links.get(`${block} ${prefixes[index]}`);
    if (parent === undefined) return undefined;
    const found = prefixes.slice(0, index).lastIndexOf(parent);
    return found >= 0 || parent === "" ? found : undefined;
  });
}
