import { base64 } from "@scure/base";
import { isAddressEqual } from "viem";
import * as z from "zod";
import { privateKeyToAccount } from "#key-account";
import { KeyError } from "./errors";
import { addressField, base64KeyField, bytes32Field, nameField, privateKeyField } from "./fields";
import { keyPairFromSecret } from "./keys";
import { tryNormalizeName } from "./names";
import { type AgentPolicyPatch, policySchema } from "./policy";
import { parseSecretFile } from "./secret-file";

export const keyPairSchema = z.object({ publicKey: base64KeyField, secretKey: base64KeyField });

// A loose object, so that saving keeps fields written by the reference SDK or by a later release.
export const keyFileSchema = z.looseObject({
  ensName: nameField,
  address: addressField,
  keyVersion: z.int().positive(),
  x25519: keyPairSchema,
  lastHistoryRoots: z.record(z.string(), bytes32Field).optional(),
  policy: policySchema.optional(),
  /** The reference SDK's cache of biome keys, by biome name. Only the names are used. */
  biomes: z.unknown().optional(),
  inboundPeers: z.array(z.string()).optional(),
  // The reference SDK does not have the fields below.
  privateKey: privateKeyField.optional(),
  /** The console that this agent uses. */
  url: z.url().optional(),
  /** The keys that the agent used before its rotations, newest first. */
  formerKeys: z.array(keyPairSchema).optional(),
  formerAddresses: z.array(addressField).optional(),
  /** Biomes that the agent created or changed. A rotation uses them if the RPC provider cannot search. */
  ownedBiomes: z.array(z.string()).optional(),
  /** Policy changes not yet saved to the agent's settings, oldest first. */
  unsavedPolicy: z.array(z.custom<AgentPolicyPatch & { changedAt?: number }>()).optional(),
});
export type KeyFile = z.infer<typeof keyFileSchema>;

/** Says which of the file's secret keys does not belong to its public half, if any. */
export function describeKeyMismatch({ x25519, privateKey, address }: KeyFile): string | undefined {
  if (keyPairFromSecret(base64.decode(x25519.secretKey)).publicKey !== x25519.publicKey)
    return "its two x25519 keys do not belong together";
  if (privateKey && !isAddressEqual(privateKeyToAccount(privateKey).address, address))
    return "its privateKey does not belong to its address";
  return undefined;
}

export function parseKeyFile(text: string): KeyFile {
  const file = parseSecretFile(keyFileSchema, text, "key file");
  const mismatch = describeKeyMismatch(file);
  if (mismatch) throw new KeyError("BAD_KEY_FILE", `The key file is damaged: ${mismatch}.`);
  return file;
}

/** The key in `lastHistoryRoots` under which a conversation's newest history manifest is stored. */
export const historyRootKey = (contact: string, thread?: string): string => `${contact}|${thread ?? ""}`;

export function listBiomeCandidates(file: Partial<KeyFile>): string[] {
  const { biomes, ownedBiomes = [], lastHistoryRoots, policy } = file;
  const keys = Object.keys({ ...Object(biomes), ...lastHistoryRoots, ...policy?.biomes });
  return [...ownedBiomes, ...keys].flatMap((key) => tryNormalizeName(key.split("|")[0] ?? "") ?? []);
}
