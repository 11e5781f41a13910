import type { RecordChange } from "@/lib/network/ens/history/record-history";
import { type ChainPosition, comparePositions } from "@/lib/network/rpc/logs";
import { assertBiomeMatchesRecords, type BiomeDocument, parseSignedBiome } from "@/lib/protocol/biome";
import type { SignedDocument } from "@/lib/protocol/document";
import { NameError, UnreadableDocumentError } from "@/lib/protocol/errors";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { PinnedReader } from "../chain/pinned-reader";
import {
  getContentForRepair,
  isValidVersion,
  type RecordVersion,
  type ValidRecordVersion,
  verifyRecordVersions,
} from "../chain/record-versions";
import { getOrCreate } from "../store/get-or-create";

type BiomeContent = { document: BiomeDocument };

export type BiomeVersion = ValidRecordVersion<BiomeContent>;

/** Every document that `biome.root` has pointed to, oldest first. They do not link to each other. */
export type BiomeHistory = {
  name: string;
  versions: RecordVersion<BiomeContent>[];
  /** The current value of the `biome.version` record. */
  versionRecord: string | undefined;
};

// Keyed by the blob object, which is stable while it is cached, so each signature is recovered only once.
const parsedBlobs = new WeakMap<Uint8Array, Promise<SignedDocument<BiomeDocument>>>();
const histories = new WeakMap<PinnedReader, Map<string, Promise<BiomeHistory>>>();

export function readBiomeHistory(reader: PinnedReader, name: string): Promise<BiomeHistory> {
  const byName = getOrCreate(histories, reader, () => new Map());
  return getOrCreate(byName, name, () => loadHistory(reader, name));
}

export const readBiomeRecords = (
  reader: PinnedReader,
  name: string,
): Promise<[RecordChange[], RecordChange[]]> =>
  Promise.all([reader.changes(name, RECORD_KEY.biomeRoot), reader.changes(name, RECORD_KEY.biomeVersion)]);

async function loadHistory(reader: PinnedReader, name: string): Promise<BiomeHistory> {
  const [roots, versionChanges] = await readBiomeRecords(reader, name);
  const versions = await verifyRecordVersions(reader, name, roots, async (root, position, index) => {
    const blob = await reader.blob(root);
    const { document, signer } = await getOrCreate(parsedBlobs, blob, () => parseSignedBiome(blob));
    assertBiomeMatchesRecords(document, name, valuesBetween(versionChanges, position, roots[index + 1]));
    return { content: { document }, signer, author: document.ownerEns };
  });
  return { name, versions, versionRecord: versionChanges.at(-1)?.value.trim() };
}

/** The `biome.version` values that may match one root. The two records can be set in either order. */
function valuesBetween(
  changes: RecordChange[],
  from: ChainPosition,
  until: ChainPosition | undefined,
): string[] {
  const lastBefore = changes.findLastIndex((change) => comparePositions(change, from) < 0);
  return changes
    .slice(Math.max(0, lastBefore))
    .filter((change) => !until || comparePositions(change, until) <= 0)
    .map(({ value }) => value.trim());
}

/** Never falls back to an older document, because a removed member may have that document's key. */
export function currentBiomeVersion({ name, versions, versionRecord }: BiomeHistory): BiomeVersion {
  const last = versions.at(-1);
  if (!last || last.state === "unset")
    throw new NameError("NOT_A_BIOME", `${name} is not a biome on this network.`);
  if (!isValidVersion(last)) {
    throw new UnreadableDocumentError(
      `The document of ${name} ${last.state === "refused" ? "is not valid" : "cannot be read yet"}. ${last.detail}`,
    );
  }
  if (versionRecord !== `${last.document.version}`) {
    throw new UnreadableDocumentError(
      `The document of ${name} is version ${last.document.version}, but its biome.version record disagrees.`,
    );
  }
  return last;
}

export const validBiomeVersions = ({ versions }: BiomeHistory): BiomeVersion[] =>
  versions.filter(isValidVersion);

/** For deciding whom to wait for. Sending needs `currentBiomeVersion`, which never falls back. */
export const lastValidBiomeDocument = (history: BiomeHistory | undefined): BiomeDocument | undefined =>
  history?.versions.findLast(isValidVersion)?.document;

/** Includes documents signed with a retired key: readers reject them, but they still handed out keys. */
export const ownerSignedDocuments = ({ versions }: BiomeHistory): BiomeDocument[] =>
  versions.flatMap((version) => getContentForRepair(version)?.document ?? []);

/** The document that was current at a chain position. Throws if that document cannot be read yet. */
export function biomeVersionAt(
  { versions }: BiomeHistory,
  position: ChainPosition,
): BiomeVersion | undefined {
  const found = versions.findLast(
    (version) => version.state !== "refused" && comparePositions(version.position, position) < 0,
  );
  if (found?.state === "pending") throw new UnreadableDocumentError(found.detail);
  return found && isValidVersion(found) ? found : undefined;
}
