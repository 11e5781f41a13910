import type { RecordChange } from "@/lib/network/ens/history/record-history";
import { ADDR_KEY } from "@/lib/network/ens/records";
import { type ChainPosition, comparePositions } from "@/lib/network/rpc/logs";
import {
  assertBiomeMatchesRecords,
  type BiomeDocument,
  biomeSchema,
  parseSignedBiome,
} from "@/lib/protocol/biome";
import { parseDocument, parseDocumentJson, type SignedDocument } from "@/lib/protocol/document";
import { NameError, UnreadableDocumentError } from "@/lib/protocol/errors";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Root } from "@/lib/protocol/root";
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

/** A verified history, and the state of the chain that its verdicts depend on. */
type VerifiedHistory = { history: BiomeHistory; authors: string[]; dependencies: unknown[] };

// Keyed by the blob object, which is stable while it is cached, so each document is parsed only once.
const parsedBlobs = new WeakMap<Uint8Array, Promise<SignedDocument<BiomeDocument>>>();
/** By the changes of `biome.root`, which are the same array until the name has a new event or a reorg. */
const verified = new WeakMap<RecordChange[], VerifiedHistory>();

/** Returns the same object for as long as nothing has changed that it depends on. */
export const readBiomeHistory = (reader: PinnedReader, name: string): Promise<BiomeHistory> =>
  reader.memoize(`biome ${name}`, () => loadHistory(reader, name));

export const readBiomeRecords = (
  reader: PinnedReader,
  name: string,
): Promise<[RecordChange[], RecordChange[]]> =>
  Promise.all([reader.changes(name, RECORD_KEY.biomeRoot), reader.changes(name, RECORD_KEY.biomeVersion)]);

async function loadHistory(reader: PinnedReader, name: string): Promise<BiomeHistory> {
  const [roots, versionChanges] = await readBiomeRecords(reader, name);
  /** A version's verdict also depends on its author's address, both now and when it was published. */
  async function readDependencies(authors: string[]): Promise<unknown[]> {
    const addresses = authors.flatMap((author) => [
      reader.records(author).then(({ address }) => address),
      reader.changes(author, ADDR_KEY),
    ]);
    return Promise.all([
      versionChanges,
      roots.length > 1 && reader.changes(name, RECORD_KEY.lineage),
      ...addresses,
    ]);
  }
  const known = verified.get(roots);
  const current = known && (await readDependencies(known.authors).catch(() => undefined));
  if (known && current?.every((each, index) => each === known.dependencies[index])) return known.history;

  const authors = new Set<string>();
  const versions = await verifyRecordVersions(reader, name, roots, async (root, position, index) => {
    const blob = await reader.blob(root);
    const { document, signer } = await getOrCreate(parsedBlobs, blob, () => parseBiome(reader, root, blob));
    assertBiomeMatchesRecords(document, name, valuesBetween(versionChanges, position, roots[index + 1]));
    authors.add(document.ownerEns);
    return { content: { document }, signer, author: document.ownerEns };
  });
  const history = { name, versions, versionRecord: versionChanges.at(-1)?.value.trim() };
  if (versions.every(({ state }) => state !== "pending")) {
    const dependencies = await readDependencies([...authors]).catch(() => undefined);
    if (dependencies) verified.set(roots, { history, authors: [...authors], dependencies });
  }
  return history;
}

async function parseBiome(
  { signers }: PinnedReader,
  root: Root,
  blob: Uint8Array,
): Promise<SignedDocument<BiomeDocument>> {
  const signer = await signers.load(root);
  if (signer) return { document: parseDocument(biomeSchema, parseDocumentJson(blob)), signer };
  const signed = await parseSignedBiome(blob);
  await signers.save(root, signed.signer);
  return signed;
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
