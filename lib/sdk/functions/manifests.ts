import type { Address } from "viem";
import { downloadBlob } from "@/lib/network/storage/blobs";
import { systemClockAndRandom } from "@/lib/protocol/box";
import { assertSignedBy, encodeDocument, parseDocumentJson } from "@/lib/protocol/document";
import { InvalidInputError } from "@/lib/protocol/errors";
import { InvalidDocumentError } from "@/lib/protocol/invalid-document-error";
import { LIMITS, LimitError } from "@/lib/protocol/limits";
import { createSignedManifest, parseSignedManifest } from "@/lib/protocol/manifest";
import { parseName } from "@/lib/protocol/names";
import { parseRoot, type Root } from "@/lib/protocol/root";
import type { BlobStorage } from "../blob-storage";
import type { ViemWallet } from "../types";
import { toDocumentAuthor } from "./clients";
import { toKeyPair } from "./crypto";
import type { ManifestDoc, ManifestDocEntry, ManifestKind } from "./documents";
import { toBlobStore, uploadDocument } from "./storage";

export const MANIFEST_VERSION = 1;
export const MANIFEST_ENTRY_CAP: 100 = LIMITS.manifestEntries;

export type EncryptCtx =
  | { kind: "biome"; K: Uint8Array }
  | { kind: "1:1"; senderPublicKey: string; senderSecretKey: string; recipientPublicKey: string };

export type DecryptCtx =
  | { kind: "biome"; K: Uint8Array }
  | { kind: "1:1"; recipientSecretKey: string; expectedSenderPublicKey?: string };

export type BuildContextManifestArgs = {
  entries: ManifestDocEntry[];
  createdBy: string;
  wallet: ViemWallet;
  encrypt: EncryptCtx;
  storage: BlobStorage;
  createdAt?: number;
};

export type BuildHistoryManifestArgs = BuildContextManifestArgs & { prev?: Root };

export type LoadManifestArgs = {
  root: Root;
  decrypt: DecryptCtx;
  storage: BlobStorage;
  /** Required, unless `storage` has `resolveCreator`. */
  expectedCreatorAddress?: Address;
};

export type WalkHistoryOpts = {
  maxEntries?: number;
  /** The most manifests to read. By default there is no limit. */
  maxDepth?: number;
  /** Gives the address that must have signed a manifest. Required, unless `storage` has its own. */
  resolveCreator?: (createdBy: string) => Promise<Address>;
};

type StoredManifest = { root: Root; manifest: ManifestDoc };

export const buildContextManifest = (args: BuildContextManifestArgs): Promise<StoredManifest> =>
  storeManifest("context", args);

export const buildHistoryManifest = (args: BuildHistoryManifestArgs): Promise<StoredManifest> =>
  storeManifest("history", args, args.prev);

async function storeManifest(
  kind: ManifestKind,
  args: BuildContextManifestArgs,
  prev?: Root,
): Promise<StoredManifest> {
  const { encrypt, createdAt = systemClockAndRandom.now() } = args;
  if (args.entries.length > MANIFEST_ENTRY_CAP)
    throw new LimitError(
      `The manifest is over the cap of ${MANIFEST_ENTRY_CAP} entries. Split it in several.`,
    );
  const entries = args.entries.map((entry) => ({ ...entry, from: parseName(entry.from) }));
  const keys =
    encrypt.kind === "1:1" ? toKeyPair(encrypt.senderSecretKey, encrypt.senderPublicKey) : undefined;
  const creator = {
    ...toDocumentAuthor(args.createdBy, args.wallet, keys),
    entropy: { ...systemClockAndRandom, now: () => createdAt },
  };
  const audience =
    encrypt.kind === "1:1" ? { publicKey: encrypt.recipientPublicKey } : { biomeKey: encrypt.K };
  const sealed = await createSignedManifest(creator, { kind, entries, prev }, audience);
  const { document: manifest } = await parseSignedManifest(
    encodeDocument(sealed),
    audience.biomeKey
      ? { biomeKeys: [audience.biomeKey] }
      : { keys: [creator.keys], contactKeys: [audience.publicKey] },
  );
  return { root: await uploadDocument(args.storage, sealed), manifest };
}

export async function loadManifest(args: LoadManifestArgs): Promise<ManifestDoc> {
  const address = args.expectedCreatorAddress;
  return readVerifiedManifest(args, address && (async () => address));
}

/** Yields a chain's entries, newest manifest first. It throws at a manifest that it cannot read or verify. */
export async function* walkHistory(
  start: Root,
  decrypt: DecryptCtx,
  storage: BlobStorage,
  { maxEntries = Infinity, maxDepth = Infinity, resolveCreator }: WalkHistoryOpts = {},
): AsyncIterableIterator<ManifestDocEntry> {
  let root: Root | undefined = start;
  let remaining = maxEntries;
  // Each root is checked against its blob, so a chain cannot loop.
  for (let depth = 0; root && depth < maxDepth && remaining > 0; depth++) {
    const { kind, entries, prev }: ManifestDoc = await readVerifiedManifest(
      { root, decrypt, storage },
      resolveCreator,
    );
    if (kind !== "history") throw new InvalidDocumentError("malformed", `${root} is not a history manifest.`);
    yield* entries.slice(0, remaining);
    remaining -= entries.length;
    root = prev;
  }
}

async function readVerifiedManifest(
  { root, decrypt, storage }: LoadManifestArgs,
  resolveCreator = storage.resolveCreator?.bind(storage),
): Promise<ManifestDoc> {
  if (!resolveCreator) {
    throw new InvalidInputError(
      "INVALID_ARGUMENT",
      "A manifest's signature must be checked. Give loadManifest expectedCreatorAddress, or walkHistory resolveCreator.",
    );
  }
  const blob = await downloadBlob(toBlobStore(storage), parseRoot("The manifest's address", root));
  const { document, signer } = await parseSignedManifest(
    blob,
    decrypt.kind === "biome" ? { biomeKeys: [decrypt.K] } : { keys: [toKeyPair(decrypt.recipientSecretKey)] },
  );
  const senderKey = decrypt.kind === "1:1" ? decrypt.expectedSenderPublicKey : undefined;
  if (senderKey !== undefined && Object(parseDocumentJson(blob)).ephemeralPubKey !== senderKey)
    throw new InvalidDocumentError("sender-key", "The manifest was not sealed with expectedSenderPublicKey.");
  assertSignedBy(signer, document.createdBy, [await resolveCreator(document.createdBy)]);
  return document;
}

const compareText = (a: string, b: string): number => Number(a > b) - Number(a < b);

/** Sorts the entries of several chains by time, sender and root. An entry that two chains share is kept twice. */
export const mergeForkedHistories = (branches: ManifestDocEntry[][]): ManifestDocEntry[] =>
  branches
    .flat()
    .sort((a, b) => a.ts - b.ts || compareText(a.from, b.from) || compareText(a.rootHash, b.rootHash));
