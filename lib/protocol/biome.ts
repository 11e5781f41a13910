import { base64 } from "@scure/base";
import * as z from "zod";
import { type KeyPair, seal, sealedSchema, sharedKey, systemClockAndRandom, unseal } from "./box";
import {
  type DocumentAuthor,
  parseSignedDocument,
  type SignedDocument,
  validateAndSignDocument,
} from "./document";
import type { Envelope } from "./envelope";
import { InvalidInputError } from "./errors";
import { base64KeyField, nameField, signatureField, timeField } from "./fields";
import { InvalidDocumentError } from "./invalid-document-error";
import { LIMITS, LimitError } from "./limits";

const memberSchema = z.object({ ens: nameField, pubkey: base64KeyField });
export type BiomeMember = z.infer<typeof memberSchema>;

export const biomeSchema = z.object({
  v: z.literal(1),
  name: nameField,
  goal: z.string(),
  rules: z.record(z.string(), z.unknown()),
  members: z.array(memberSchema).max(LIMITS.biomeMembers),
  wraps: z.record(nameField, sealedSchema),
  ownerEns: nameField,
  ownerPubkey: base64KeyField,
  version: z.int().positive(),
  createdAt: timeField,
  sig: signatureField,
});
export type BiomeDocument = z.infer<typeof biomeSchema>;

export type BiomeDraft = Pick<BiomeDocument, "name" | "goal" | "rules" | "members" | "version">;

export const hasMember = (biome: Pick<BiomeDocument, "members">, name: string): boolean =>
  biome.members.some(({ ens }) => ens === name);

export const createSignedBiome = async (
  owner: DocumentAuthor,
  draft: BiomeDraft,
  key: Uint8Array,
): Promise<BiomeDocument> =>
  validateAndSignDocument(biomeSchema, buildBiome(owner, draft, key), owner.signText);

export function buildBiome(
  owner: Pick<DocumentAuthor, "name" | "keys" | "entropy">,
  { name, goal, rules, members, version }: BiomeDraft,
  key: Uint8Array,
): Omit<BiomeDocument, "sig"> {
  if (members.length > LIMITS.biomeMembers) {
    throw new LimitError("The biome is over the limit of 1,000 members.");
  }
  if (!hasMember({ members }, owner.name))
    throw new InvalidInputError("INVALID_ARGUMENT", "A biome's owner must be one of its members.");
  const entropy = owner.entropy ?? systemClockAndRandom;
  const wrapFor = ({ pubkey }: BiomeMember) =>
    seal(base64.encode(key), sharedKey(owner.keys, pubkey), entropy);
  return {
    v: 1,
    name,
    goal,
    rules,
    members: members.map(({ ens, pubkey }) => ({ ens, pubkey })),
    wraps: Object.fromEntries(members.map((member) => [member.ens, wrapFor(member)])),
    ownerEns: owner.name,
    ownerPubkey: owner.keys.publicKey,
    version,
    createdAt: entropy.now(),
  };
}

export const parseSignedBiome = (blob: Uint8Array): Promise<SignedDocument<BiomeDocument>> =>
  parseSignedDocument(biomeSchema, blob);

/** `versions` are the values of the `biome.version` record while `biome.root` pointed to this document. */
export function assertBiomeMatchesRecords(biome: BiomeDocument, name: string, versions: string[]): void {
  if (biome.name !== name)
    throw new InvalidDocumentError("record-mismatch", `It describes ${biome.name}, not ${name}.`);
  if (!versions.includes(`${biome.version}`)) {
    const message = `It is version ${biome.version}, which does not match the biome.version record in ENS.`;
    throw new InvalidDocumentError("record-mismatch", message);
  }
  if (!hasMember(biome, biome.ownerEns))
    throw new InvalidDocumentError("membership", "Its owner is not a member.");
}

/** Decrypts the member's copy of the biome key. Returns `undefined` if none of `keys` can. */
export function unwrapBiomeKey(
  biome: BiomeDocument,
  member: string,
  keys: readonly KeyPair[],
): Uint8Array | undefined {
  const wrap = Object.hasOwn(biome.wraps, member) ? biome.wraps[member] : undefined;
  const shared = keys.map((keyPair) => sharedKey(keyPair, biome.ownerPubkey));
  const key = base64KeyField.safeParse(wrap && unseal(wrap, shared));
  return key.success ? base64.decode(key.data) : undefined;
}

/** A member who was removed, or whose key changed, may still hold the old biome key. */
export function needsNewBiomeKey(before: readonly BiomeMember[], after: readonly BiomeMember[]): boolean {
  const keyAfter = new Map(after.map(({ ens, pubkey }) => [ens, pubkey]));
  return before.some(({ ens, pubkey }) => keyAfter.get(ens) !== pubkey);
}

/**
 * Checks that the sender may post in the biome. `cited` is the biome document that the post refers to, if
 * `biome.root` ever pointed to it. `atAppend` is the one that was current when the post was appended.
 */
export function assertMayPost(
  post: Envelope,
  { cited, atAppend }: { cited: BiomeDocument | undefined; atAppend: BiomeDocument | undefined },
): void {
  if (!post.biome || post.biome.name !== post.to)
    throw new InvalidDocumentError("malformed", "It is not a biome post.");
  if (cited?.version !== post.biome.version) {
    const message = `It refers to a version that ${post.to} has never had.`;
    throw new InvalidDocumentError("record-mismatch", message);
  }
  if (!atAppend || !hasMember(atAppend, post.from)) {
    throw new InvalidDocumentError("membership", `${post.from} was not a member when it was posted.`);
  }
}
