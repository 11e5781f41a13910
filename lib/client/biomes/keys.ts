import { bytesToHex, keccak256 } from "viem";
import { type BiomeDocument, hasMember, unwrapBiomeKey } from "@/lib/protocol/biome";
import { AccessError } from "@/lib/protocol/errors";
import { allIdentityKeys, type Identity } from "../agent";
import { getOrCreate } from "../store/get-or-create";
import { type BiomeHistory, ownerSignedDocuments, validBiomeVersions } from "./history";

export const findBiomeKey = (document: BiomeDocument, identity: Identity): Uint8Array | undefined =>
  unwrapBiomeKey(document, identity.name, allIdentityKeys(identity));

/** Keeps a function's result for as long as the history and the identity live. Locking drops the identity. */
function memoizePerHistory<T>(derive: (history: BiomeHistory, identity: Identity) => T): typeof derive {
  const results = new WeakMap<Identity, WeakMap<BiomeHistory, T>>();
  return (history, identity) =>
    getOrCreate(
      getOrCreate(results, identity, () => new WeakMap()),
      history,
      () => derive(history, identity),
    );
}

/** Every key of the biome that the agent was ever given, newest first. */
export const allBiomeKeys = memoizePerHistory((history, identity): Uint8Array[] => {
  const keys = validBiomeVersions(history).flatMap(({ document }) => findBiomeKey(document, identity) ?? []);
  return [...new Map(keys.reverse().map((key) => [bytesToHex(key), key])).values()];
});

export const biomeKeyId = (key: Uint8Array): string => keccak256(key);

/** Each key that the agent was given, with its document. Includes documents signed with a retired key. */
export const biomeKeyGrants = memoizePerHistory((history, identity) =>
  ownerSignedDocuments(history).flatMap((document) => {
    const key = findBiomeKey(document, identity);
    return key ? { document, key, keyId: biomeKeyId(key) } : [];
  }),
);

export function requireBiomeKey({ document }: { document: BiomeDocument }, identity: Identity): Uint8Array {
  if (!hasMember(document, identity.name))
    throw new AccessError("NOT_A_MEMBER", `${identity.name} is not a member of ${document.name}.`);
  const key = findBiomeKey(document, identity);
  if (key) return key;
  const message = `${document.name} is not shared with this agent's keys. Ask its owner to repair it.`;
  throw new AccessError("KEY_NOT_SHARED", message);
}
