import * as z from "zod";
import type { BiomeDocument } from "./biome";
import { seal, sealedSchema, systemClockAndRandom } from "./box";
import {
  type DocumentAuthor,
  parseSignedDocument,
  type SignedDocument,
  validateAndSignDocument,
} from "./document";
import { addressField, nameField, signatureField, timeField } from "./fields";
import { InvalidDocumentError } from "./invalid-document-error";
import { assertTextSize } from "./limits";

export const animusSchema = sealedSchema.extend({
  v: z.literal(1),
  biomeName: nameField,
  ownerAddr: addressField,
  ownerEns: nameField,
  createdAt: timeField,
  sig: signatureField,
});
export type Animus = z.infer<typeof animusSchema>;

export async function createSignedAnimus(
  owner: DocumentAuthor,
  { biomeName, key, text }: { biomeName: string; key: Uint8Array; text: string },
): Promise<Animus> {
  assertTextSize(text);
  const { name: ownerEns, address: ownerAddr, signText, entropy = systemClockAndRandom } = owner;
  const sealed = seal(text, key, entropy);
  const header = { v: 1 as const, biomeName, ownerAddr, ownerEns };
  return validateAndSignDocument(animusSchema, { ...header, ...sealed, createdAt: entropy.now() }, signText);
}

export async function parseSignedAnimus(
  blob: Uint8Array,
  biome: BiomeDocument,
): Promise<SignedDocument<Animus>> {
  const signed = await parseSignedDocument(animusSchema, blob);
  const { biomeName, ownerEns } = signed.document;
  if (biomeName !== biome.name) {
    const message = `It is the Animus of ${biomeName}, not of ${biome.name}.`;
    throw new InvalidDocumentError("record-mismatch", message);
  }
  if (ownerEns !== biome.ownerEns) {
    throw new InvalidDocumentError("not-owner", `It is from ${ownerEns}, who does not own ${biome.name}.`);
  }
  return signed;
}
