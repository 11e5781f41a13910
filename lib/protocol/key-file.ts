import { base64 } from "@scure/base";
import { isAddressEqual } from "viem";
import { privateKeyToAddress } from "viem/accounts";
import * as z from "zod";
import { addressField, bytes32Field, keyField, nameField, privateKeyField } from "./fields";
import { keyPairFromSecret } from "./keys";
import { tryNormalizeName } from "./names";
import { type AgentPolicyPatch, policySchema } from "./policy";
import { parseSavedFile } from "./saved-file";

export const keyPairSchema = z.object({ publicKey: keyField, secretKey: keyField });

// Loose, so that saving a file keeps what the reference, or a later release, put there.
const keyFileSchema = z.looseObject({
  ensName: nameField,
  address: addressField,
  keyVersion: z.int().positive(),
  x25519: keyPairSchema,
  lastHistoryRoots: z.record(z.string(), bytes32Field).optional(),
  policy: policySchema.optional(),
  /** By name, the reference's cache of biome keys. Only its names are used. */
  biomes: z.unknown().optional(),
  inboundPeers: z.array(z.string()).optional(),
  // The members below are ours.
  privateKey: privateKeyField.optional(),
  /** The console that this agent uses. */
  url: z.url().optional(),
  /** What it used before its rotations, newest first. */
  formerKeys: z.array(keyPairSchema).optional(),
  formerAddresses: z.array(addressField).optional(),
  /** Biomes that it has made or changed, for a rotation at a provider that cannot search for them. */
  ownedBiomes: z.array(z.string()).optional(),
  /** Changes to the policy that the agent's settings have yet to take over, oldest first. */
  unsavedPolicy: z.array(z.custom<AgentPolicyPatch & { changedAt?: number }>()).optional(),
});
export type KeyFile = z.infer<typeof keyFileSchema>;

export function parseKeyFile(text: string): KeyFile {
  const file = parseSavedFile(keyFileSchema, text, "key file");
  if (keyPairFromSecret(base64.decode(file.x25519.secretKey)).publicKey !== file.x25519.publicKey) {
    throw new Error("The key file is damaged: its two x25519 keys do not belong together.");
  }
  if (file.privateKey && !isAddressEqual(privateKeyToAddress(file.privateKey), file.address)) {
    throw new Error("The key file is damaged: its privateKey does not belong to its address.");
  }
  return file;
}

/** Where `lastHistoryRoots` keeps the head of a chain. */
export const historyKey = (peer: string, thread?: string): string => `${peer}|${thread ?? ""}`;

/** Every name in the file that may be a biome's. */
export const possibleBiomes = ({
  biomes,
  ownedBiomes = [],
  lastHistoryRoots = {},
  policy,
}: Partial<KeyFile>): string[] =>
  [...ownedBiomes, ...Object.keys({ ...Object(biomes), ...lastHistoryRoots, ...policy?.biomes })].flatMap(
    (key) => tryNormalizeName(key.split("|")[0] ?? "") ?? [],
  );
