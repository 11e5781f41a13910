// Key files by path, which only Node has. In a browser every function but `historyKey` throws.
import type { Address, Hex } from "viem";
import * as z from "zod";
import type { KeyPair } from "@/lib/protocol/box";
import { historyRootKey, parseKeyFile } from "@/lib/protocol/key-file";
import { parseName, tryNormalizeName } from "@/lib/protocol/names";
import type { AgentPolicy, AgentPolicyPatch } from "@/lib/protocol/policy";
import { parseRoot, type Root } from "@/lib/protocol/root";
import { Keystore, openKeystore } from "../keystore";
import { readKeyFile, writeKeyFile } from "../platform";

/** `K` is in base64. */
export type BiomeKeyEntry = { version: number; K: string; fetchedAt: number };

/** A loaded file also has the fields that are not listed here, so saving it again keeps them. */
export type KeystoreData = {
  ensName: string;
  address: Address;
  keyVersion: number;
  x25519: KeyPair;
  privateKey?: Hex;
  biomes?: Record<string, BiomeKeyEntry>;
  lastHistoryRoots?: Record<string, Root>;
  policy?: AgentPolicy;
  inboundPeers?: string[];
};

const biomeKeysSchema = z.record(
  z.string(),
  z.object({ version: z.number(), K: z.string(), fetchedAt: z.number() }),
);

export function loadKeystore(path: string): KeystoreData {
  const { biomes, ...file } = openKeystore(path).file;
  return biomes === undefined ? file : { ...file, biomes: biomeKeysSchema.parse(biomes) };
}

export const tryLoadKeystore = (path: string): KeystoreData | null =>
  readKeyFile(path) ? loadKeystore(path) : null;

/** Replaces the file atomically, with mode 0600. It refuses contents that could not be loaded again. */
export function saveKeystore(path: string, keystore: KeystoreData): void {
  writeKeyFile(path, parseKeyFile(JSON.stringify(keystore)));
}

export function saveBiomeKey(path: string, biome: string, entry: BiomeKeyEntry): void {
  const file = loadKeystore(path);
  saveKeystore(path, {
    ...file,
    biomes: biomeKeysSchema.parse({ ...file.biomes, [parseName(biome)]: entry }),
  });
}

/** The saved key may have been replaced since. Use it to read old posts, and never to seal a new one. */
export function loadBiomeKey(path: string, biome: string): BiomeKeyEntry | null {
  const entries = Object.entries(tryLoadKeystore(path)?.biomes ?? {});
  return entries.findLast(([name]) => tryNormalizeName(name) === parseName(biome))?.[1] ?? null;
}

export const historyKey = (contactOrBiome: string, thread?: string): string =>
  historyRootKey(parseName(contactOrBiome), thread);

export const getLastHistoryRoot = (path: string, key: string): Root | null =>
  readKeyFile(path)?.lastHistoryRoots?.[key] ?? null;

export function setLastHistoryRoot(path: string, key: string, root: Root): void {
  openKeystore(path).keystore.saveHistoryRoot(key, parseRoot("The link", root));
}

export const loadPolicy = (path: string): AgentPolicy => new Keystore(path).policy;

/** The patch reaches the agent's console the next time that a `Hermes` opens this file and uses it. */
export function savePolicy(path: string, patch: AgentPolicyPatch): AgentPolicy {
  const { keystore } = openKeystore(path);
  keystore.queuePolicyPatch(patch);
  return keystore.policy;
}

export function recordInboundPeer(path: string, contact: string): void {
  openKeystore(path).keystore.addInboundContacts([parseName(contact)]);
}

export const hasInboundFromPeer = (path: string, contact: string): boolean =>
  new Keystore(path).hasInboundContact(parseName(contact));
