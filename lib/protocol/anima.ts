import * as z from "zod";
import { type KeyPair, seal, sealedSchema, selfEncryptionKey, systemEntropy, unseal } from "./box";
import { type DocumentAuthor, readSignedDocument, type SignedDocument, writeDocument } from "./document";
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

export async function writeAnima(agent: DocumentAuthor, text: string): Promise<Anima> {
  assertTextSize(text);
  const entropy = agent.entropy ?? systemEntropy;
  return writeDocument(
    animaSchema,
    {
      v: 1 as const,
      ens: agent.name,
      ownerAddr: agent.address,
      ownerPubkey: agent.keys.publicKey,
      ...seal(text, selfEncryptionKey(agent.keys), entropy),
      createdAt: entropy.now(),
    },
    agent.signText,
  );
}

export async function readAnima(blob: Uint8Array, name: string): Promise<SignedDocument<Anima>> {
  const signed = await readSignedDocument(animaSchema, blob);
  if (signed.document.ens !== name) {
    throw new InvalidDocumentError(
      "record-mismatch",
      `It is the Anima of ${signed.document.ens}, not of ${name}.`,
    );
  }
  return signed;
}

export const openAnima = (anima: Anima, keys: readonly KeyPair[]): string | undefined =>
  unseal(anima, keys.map(selfEncryptionKey));
