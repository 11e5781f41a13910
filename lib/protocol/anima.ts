import * as z from "zod";
import { type KeyPair, ownKey, seal, sealedSchema, systemEntropy, unseal } from "./box";
import { type Author, readSigned, type Signed, writeDocument } from "./document";
import { addressField, keyField, nameField, signatureField, timeField } from "./fields";
import { assertTextFits } from "./limits";
import { Refusal } from "./refusal";

const animaSchema = sealedSchema.extend({
  v: z.literal(1),
  ens: nameField,
  ownerAddr: addressField,
  ownerPubkey: keyField,
  createdAt: timeField,
  sig: signatureField,
});
export type Anima = z.infer<typeof animaSchema>;

export async function writeAnima(agent: Author, text: string): Promise<Anima> {
  assertTextFits(text);
  const entropy = agent.entropy ?? systemEntropy;
  return writeDocument(
    animaSchema,
    {
      v: 1 as const,
      ens: agent.name,
      ownerAddr: agent.address,
      ownerPubkey: agent.keys.publicKey,
      ...seal(text, ownKey(agent.keys), entropy),
      createdAt: entropy.now(),
    },
    agent.signText,
  );
}

export async function readAnima(blob: Uint8Array, name: string): Promise<Signed<Anima>> {
  const signed = await readSigned(animaSchema, blob);
  if (signed.document.ens !== name) {
    throw new Refusal("record-mismatch", `It is the Anima of ${signed.document.ens}, not of ${name}.`);
  }
  return signed;
}

export const openAnima = (anima: Anima, keys: readonly KeyPair[]): string | undefined =>
  unseal(anima, keys.map(ownKey));
