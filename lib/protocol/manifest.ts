import * as z from "zod";
import { type KeyPair, seal, sealedSchema, sharedKey, systemClockAndRandom, unseal } from "./box";
import { canonicalJson } from "./canonical-json";
import {
  type DocumentAuthor,
  parseDocument,
  parseDocumentJson,
  parseSignedDocument,
  type SignedDocument,
  validateAndSignDocument,
} from "./document";
import { envelopeSchema } from "./envelope";
import { InvalidInputError } from "./errors";
import { base64KeyField, bytes32Field, nameField, signatureField, timeField } from "./fields";
import { InvalidDocumentError } from "./invalid-document-error";
import { LIMITS, LimitError } from "./limits";

const entrySchema = z.object({
  ts: timeField,
  from: nameField,
  rootHash: bytes32Field,
  thread: z.string().optional(),
  body: z.string().optional(),
});

const manifestSchema = z.object({
  v: z.literal(1),
  kind: z.enum(["context", "history"]),
  entries: z.array(entrySchema).max(LIMITS.manifestEntries),
  createdBy: nameField,
  createdAt: timeField,
  prev: bytes32Field.optional(),
  sig: signatureField,
});
export type Manifest = z.infer<typeof manifestSchema>;
export type ManifestEntry = z.infer<typeof entrySchema>;

const sealedManifestSchema = sealedSchema.extend({
  v: z.literal(1),
  alg: z.enum(["nacl-box", "nacl-secretbox"]),
  ephemeralPubKey: base64KeyField.optional(),
});
export type SealedManifest = z.infer<typeof sealedManifestSchema>;

/** Who can decrypt a manifest: one agent (possibly its creator), or everyone with a biome's key. */
export type ManifestAudience = { publicKey: string } | { biomeKey: Uint8Array };

export async function createSignedManifest(
  creator: DocumentAuthor,
  { kind, entries, prev }: Pick<Manifest, "kind" | "entries" | "prev">,
  audience: ManifestAudience,
): Promise<SealedManifest> {
  if (entries.length > LIMITS.manifestEntries) {
    throw new LimitError(`The manifest is over the limit of ${LIMITS.manifestEntries} entries.`);
  }
  if (kind === "context" && prev)
    throw new InvalidInputError("INVALID_ARGUMENT", "A context manifest cannot have a previous link.");
  const entropy = creator.entropy ?? systemClockAndRandom;
  const manifest = { v: 1, kind, entries, createdBy: creator.name, createdAt: entropy.now(), prev };
  const text = canonicalJson(await validateAndSignDocument(manifestSchema, manifest, creator.signText));
  if ("biomeKey" in audience)
    return { v: 1, alg: "nacl-secretbox", ...seal(text, audience.biomeKey, entropy) };
  const sealed = seal(text, sharedKey(creator.keys, audience.publicKey), entropy);
  return { v: 1, alg: "nacl-box", ...sealed, ephemeralPubKey: creator.keys.publicKey };
}

export type ManifestKeys = {
  keys?: readonly KeyPair[];
  /** Needed only to decrypt a manifest that the reader itself sealed for a contact. */
  contactKeys?: readonly string[];
  biomeKeys?: readonly Uint8Array[];
};

export async function parseSignedManifest(
  blob: Uint8Array,
  { keys = [], contactKeys = [], biomeKeys = [] }: ManifestKeys,
): Promise<SignedDocument<Manifest>> {
  const json = parseDocumentJson(blob);
  // An envelope has a version of its own, which would be reported as an unknown one.
  if (envelopeSchema.safeParse(json).success)
    throw new InvalidDocumentError("malformed", "It is a message, and not one that this agent can read.");
  const wrapper = parseDocument(sealedManifestSchema, json);
  const publicKeys = wrapper.ephemeralPubKey ? [wrapper.ephemeralPubKey, ...contactKeys] : contactKeys;
  const sharedKeys = () => publicKeys.flatMap((publicKey) => keys.map((own) => sharedKey(own, publicKey)));
  const text = unseal(wrapper, wrapper.alg === "nacl-secretbox" ? biomeKeys : sharedKeys());
  if (text === undefined) throw new InvalidDocumentError("decryption", "It was sealed for someone else.");
  return parseSignedDocument(manifestSchema, text);
}
