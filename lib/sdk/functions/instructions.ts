// The Anima (an agent's private instructions) and the Animus (a biome's shared ones).

import { readBiomeHistory } from "@/lib/client/biomes/history";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import {
  isValidVersion,
  type RecordVersion,
  type ValidRecordVersion,
  verifyRecordVersions,
} from "@/lib/client/chain/record-versions";
import { readAnimusVersions } from "@/lib/client/instructions/versions";
import { TransientError } from "@/lib/network/errors";
import { createSignedAnima, parseSignedAnima } from "@/lib/protocol/anima";
import { animusSchema, createSignedAnimus } from "@/lib/protocol/animus";
import { parseDocument, parseDocumentJson } from "@/lib/protocol/document";
import { UnreadableDocumentError } from "@/lib/protocol/errors";
import { parseName } from "@/lib/protocol/names";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Root } from "@/lib/protocol/root";
import type { BlobStorage } from "../blob-storage";
import type { ViemPublicClient, ViemWallet } from "../types";
import { toDocumentAuthor, toNetwork } from "./clients";
import { decryptBiomePayload, decryptMessage, toKeyPair } from "./crypto";
import type { AnimaDoc, AnimusDoc } from "./documents";
import { uploadDocument } from "./storage";

export const ANIMA_TEXT_KEY: "hermes.anima" = RECORD_KEY.anima;
export const ANIMUS_TEXT_KEY: "biome.animus" = RECORD_KEY.animus;

type Stored<T> = { doc: T; root: Root };

/** Signs and uploads an Anima. Publish its root with `setAnimaRecord`. */
export async function buildAnima(
  args: { ens: string; content: string; ownerPubkey: string; ownerSecretKey: string; storage: BlobStorage },
  wallet: ViemWallet,
): Promise<Stored<AnimaDoc>> {
  const keys = toKeyPair(args.ownerSecretKey, args.ownerPubkey);
  const doc = await createSignedAnima(toDocumentAuthor(args.ens, wallet, keys), args.content);
  return { doc, root: await uploadDocument(args.storage, doc) };
}

/** Downloads and verifies an agent's Anima, without decrypting it. Resolves to null if there is none. */
export async function peekAnima(
  ens: string,
  publicClient: ViemPublicClient,
  storage: BlobStorage,
): Promise<Stored<AnimaDoc> | null> {
  const name = parseName(ens);
  const reader = await getPinnedReader(await toNetwork(publicClient, storage));
  const changes = (await reader.changes(name, RECORD_KEY.anima)).slice(-1);
  const versions = await verifyRecordVersions(reader, name, changes, async (root) => {
    const { document, signer } = await parseSignedAnima(await reader.blob(root), name);
    return { content: { doc: document }, signer, author: name };
  });
  const current = requireCurrent(versions, `The Anima of ${name}`);
  return current && { doc: current.doc, root: current.root };
}

export const decryptAnima = ({ ciphertext, nonce, ownerPubkey }: AnimaDoc, ownerSecretKey: string): string =>
  decryptMessage(ciphertext, nonce, ownerPubkey, ownerSecretKey);

export async function resolveAnima(
  ens: string,
  ownerSecretKey: string,
  publicClient: ViemPublicClient,
  storage: BlobStorage,
): Promise<(Stored<AnimaDoc> & { content: string }) | null> {
  const anima = await peekAnima(ens, publicClient, storage);
  return anima && { ...anima, content: decryptAnima(anima.doc, ownerSecretKey) };
}

/** Signs and uploads an Animus. Publish its root with `setAnimusRecord`. */
export async function buildAnimus(
  args: { biomeName: string; ownerEns: string; content: string; K: Uint8Array; storage: BlobStorage },
  wallet: ViemWallet,
): Promise<Stored<AnimusDoc>> {
  const draft = { biomeName: parseName(args.biomeName), key: args.K, text: args.content };
  const doc = await createSignedAnimus(toDocumentAuthor(args.ownerEns, wallet), draft);
  return { doc, root: await uploadDocument(args.storage, doc) };
}

/** Accepts an Animus only from the biome's owner. Resolves to null if there is none. */
export async function resolveAnimus(
  biomeName: string,
  K: Uint8Array,
  publicClient: ViemPublicClient,
  storage: BlobStorage,
): Promise<(Stored<AnimusDoc> & { content: string }) | null> {
  const name = parseName(biomeName);
  const reader = await getPinnedReader(await toNetwork(publicClient, storage));
  const versions = await readAnimusVersions(reader, await readBiomeHistory(reader, name), []);
  const root = requireCurrent(versions, `The Animus of ${name}`)?.root;
  if (!root) return null;
  const doc = parseDocument(animusSchema, parseDocumentJson(await reader.blob(root)));
  return { doc, root, content: decryptBiomePayload(doc.ciphertext, doc.nonce, K) };
}

function requireCurrent<T>(versions: RecordVersion<T>[], what: string): ValidRecordVersion<T> | null {
  const last = versions.at(-1);
  if (!last || last.state === "unset") return null;
  if (isValidVersion(last)) return last;
  if (last.state === "pending") throw new TransientError(`${what} cannot be read yet. ${last.detail}`);
  throw new UnreadableDocumentError(`${what} is not valid. ${last.detail}`);
}
