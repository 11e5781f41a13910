import { bytesToHex, keccak256 } from "viem";
import { type BiomeDocument, hasMember, unwrapBiomeKey } from "@/lib/protocol/biome";
import { allKeys, type Identity } from "../agent";
import { type BiomeHistory, type BiomeVersion, ownersDocuments, validVersions } from "./history";

export const keyIn = (document: BiomeDocument, identity: Identity): Uint8Array | undefined =>
  unwrapBiomeKey(document, identity.name, allKeys(identity));

/** Every key of the biome that the agent was ever given, newest first. */
export function keysHeld(history: BiomeHistory, identity: Identity): Uint8Array[] {
  const keys = validVersions(history).flatMap(({ document }) => keyIn(document, identity) ?? []);
  return [...new Map(keys.reverse().map((key) => [bytesToHex(key), key])).values()];
}

/** Stands for a key where keys are compared. */
export const keyIdOf = (key: Uint8Array): string => keccak256(key);

/** Each document that gave the agent a key, even one that readers refuse, and that key. */
export const keysGiven = (history: BiomeHistory, identity: Identity) =>
  ownersDocuments(history).flatMap((document) => {
    const key = keyIn(document, identity);
    return key ? { document, key, keyId: keyIdOf(key) } : [];
  });

export function currentKey({ document }: Pick<BiomeVersion, "document">, identity: Identity): Uint8Array {
  if (!hasMember(document, identity.name))
    throw new Error(`${identity.name} is not a member of ${document.name}.`);
  const key = keyIn(document, identity);
  if (!key)
    throw new Error(`${document.name} gave its key to other keys than these. Its owner can mend that.`);
  return key;
}
