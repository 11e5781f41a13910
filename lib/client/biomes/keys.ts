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

export const keyIdOf = (key: Uint8Array): string => keccak256(key);

/** Each key that the agent was given, with its document. Includes documents signed with a retired key. */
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
    throw new Error(`${document.name} is not shared with this agent's keys. Ask its owner to mend it.`);
  return key;
}
