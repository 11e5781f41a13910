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
  /** What `biome.version` says now. */
  versionRecord: string | undefined;
};

// A blob is the same object for as long as it is cached, so each signature is recovered once.
const parsed = new WeakMap<Uint8Array, Promise<Signed<BiomeDocument>>>();
const histories = new WeakMap<Lookups, Map<string, Promise<BiomeHistory>>>();

export function readBiomeHistory(lookups: Lookups, name: string): Promise<BiomeHistory> {
  return remember(
    remember(histories, lookups, () => new Map()),
    name,
    () => load(lookups, name),
  );
}

/** The changes of `biome.root`, and of `biome.version`. */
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

/** The two records are set one after the other, in either order. */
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

/** The document in force. There is no falling back to an older one, whose key a leaver may hold. */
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
      `The document of ${name} is version ${last.document.version}, which its record does not say.`,
    );
  }
  return last;
}

export const validVersions = ({ versions }: BiomeHistory): BiomeVersion[] => versions.filter(isValid);

/** With the documents that were signed with a retired key. Their wraps gave keys out like any other's. */
export const ownersDocuments = ({ versions }: BiomeHistory): BiomeDocument[] =>
  versions.flatMap((version) => contentOf(version)?.document ?? []);

/** The document that was in force at a place on the chain. It rejects if that one cannot be read yet. */
export function versionAt({ versions }: BiomeHistory, position: Position): BiomeVersion | undefined {
  const found = versions.findLast(
    (version) => version.state !== "refused" && comparePositions(version.position, position) < 0,
  );
  if (found?.state === "pending") throw new Error(found.detail);
  return found && isValid(found) ? found : undefined;
}
