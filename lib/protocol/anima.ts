import * as z from "zod";
import { type KeyPair, seal, sealedSchema, selfEncryptionKey, systemClockAndRandom, unseal } from "./box";
import {
  type DocumentAuthor,
  parseSignedDocument,
  type SignedDocument,
  validateAndSignDocument,
} from "./document";
import { addressField, base64KeyField, nameField, signatureField, timeField } from "./fields";
import { InvalidDocumentError } from "./invalid-document-error";
import { assertTextSize } from "./limits";

const animaSchema = sealedSchema.extend({
  v: z.literal(1),
  ens: nameField,
  ownerAddr: addressField,
  ownerPubkey: base64KeyField,
  createdAt: timeField,
  sig: signatureField,
});
export type Anima = z.infer<typeof animaSchema>;

export async function createSignedAnima(agent: DocumentAuthor, text: string): Promise<Anima> {
  assertTextSize(text);
  const { name: ens, address: ownerAddr, keys, signText, entropy = systemClockAndRandom } = agent;
  const sealed = seal(text, selfEncryptionKey(keys), entropy);
  const header = { v: 1 as const, ens, ownerAddr, ownerPubkey: keys.publicKey };
  return validateAndSignDocument(animaSchema, { ...header, ...sealed, createdAt: entropy.now() }, signText);
}

export async function parseSignedAnima(blob: Uint8Array, name: string): Promise<SignedDocument<Anima>> {
  const signed = await parseSignedDocument(animaSchema, blob);
  const { ens } = signed.document;
  if (ens === name) return signed;
  throw new InvalidDocumentError("record-mismatch", `It is the Anima of ${ens}, not of ${name}.`);
}

export const openAnima = (anima: Anima, keys: readonly KeyPair[]): string | undefined =>
  unseal(anima, keys.map(selfEncryptionKey));
