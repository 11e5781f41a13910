import { comparePositions, type Position } from "@/lib/network/logs";
import type { RecordChange } from "@/lib/network/record-history";
import { assertAgreesWithRecords, type BiomeDocument, readBiome } from "@/lib/protocol/biome";
import type { Signed } from "@/lib/protocol/document";
import { RECORD } from "@/lib/protocol/records";
import type { Lookups } from "../lookups";
import { contentOf, isValid, judgePinned, type Pinned, type Valid } from "../pinned";
import { remember } from "../remember";

type Content = { document: BiomeDocument };

export type BiomeVersion = Valid<Content>;

/** Every document that `biome.root` has pointed to, oldest first. They do not link to each other. */
export type BiomeHistory = {
  name: string;
  versions: Pinned<Content>[];
  /** The current value of the `biome.version` record. */
  versionRecord: string | undefined;
};

// Keyed by the blob object, which is stable while it is cached, so each signature is recovered only once.
const parsed = new WeakMap<Uint8Array, Promise<Signed<BiomeDocument>>>();
const histories = new WeakMap<Lookups, Map<string, Promise<BiomeHistory>>>();

export function readBiomeHistory(lookups: Lookups, name: string): Promise<BiomeHistory> {
  return remember(
    remember(histories, lookups, () => new Map()),
    name,
    () => load(lookups, name),
  );
}

export const readBiomeRecords = (lookups: Lookups, name: string): Promise<[RecordChange[], RecordChange[]]> =>
  Promise.all([lookups.changes(name, RECORD.biomeRoot), lookups.changes(name, RECORD.biomeVersion)]);

async function load(lookups: Lookups, name: string): Promise<BiomeHistory> {
  const [roots, numbers] = await readBiomeRecords(lookups, name);
  const versions = await judgePinned(lookups, name, roots, async (root, position, index) => {
    const blob = await lookups.blob(root);
    const { document, signer } = await remember(parsed, blob, () => readBiome(blob));
    assertAgreesWithRecords(document, name, valuesBetween(numbers, position, roots[index + 1]));
    return { content: { document }, signer, author: document.ownerEns };
  });
  return { name, versions, versionRecord: numbers.at(-1)?.value.trim() };
}

/** The `biome.version` values that may match one root. The two records can be set in either order. */
function valuesBetween(changes: RecordChange[], from: Position, until: Position | undefined): string[] {
  const first = Math.max(
    0,
    changes.findLastIndex((change) => comparePositions(change, from) < 0),
  );
  return changes
    .slice(first)
    .filter((change) => !until || comparePositions(change, until) <= 0)
    .map(({ value }) => value.trim());
}

export class NoSuchBiomeError extends Error {
  override name = "NoSuchBiomeError";
}

/** Never falls back to an older document, because a removed member may have that document's key. */
export function currentVersion({ name, versions, versionRecord }: BiomeHistory): BiomeVersion {
  const last = versions.at(-1);
  if (!last || last.state === "unset") throw new NoSuchBiomeError(`${name} is not a biome on this network.`);
  if (!isValid(last)) {
    throw new Error(
      `The document of ${name} ${last.state === "refused" ? "is not valid" : "cannot be read yet"}. ${last.detail}`,
    );
  }
  if (versionRecord !== `${last.document.version}`) {
    throw new Error(
      `The document of ${name} is version ${last.document.version}, but its biome.version record disagrees.`,
    );
  }
  return last;
}

export const validVersions = ({ versions }: BiomeHistory): BiomeVersion[] => versions.filter(isValid);

/** Includes documents signed with a retired key: readers reject them, but they still handed out keys. */
export const ownersDocuments = ({ versions }: BiomeHistory): BiomeDocument[] =>
  versions.flatMap((version) => contentOf(version)?.document ?? []);

/** The document that was current at a chain position. Throws if that document cannot be read yet. */
export function versionAt({ versions }: BiomeHistory, position: Position): BiomeVersion | undefined {
  const found = versions.findLast(
    (version) => version.state !== "refused" && comparePositions(version.position, position) < 0,
  );
  if (found?.state === "pending") throw new Error(found.detail);
  return found && isValid(found) ? found : undefined;
}
