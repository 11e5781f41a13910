import * as z from "zod";
import { seal, sealedSchema, sharedKey, systemClockAndRandom } from "./box";
import {
  type DocumentAuthor,
  parseSignedDocument,
  type SignedDocument,
  validateAndSignDocument,
} from "./document";
import { base64KeyField, bytes32Field, nameField, signatureField, timeField } from "./fields";
import { assertTextSize } from "./limits";
import type { Root } from "./root";

const biomeRefSchema = z.object({ name: nameField, version: z.int().positive(), root: bytes32Field });
export type BiomeRef = z.infer<typeof biomeRefSchema>;

export const envelopeSchema = sealedSchema
  .extend({
    v: z.literal([1, 2]),
    from: nameField,
    to: nameField,
    ts: timeField,
    ephemeralPubKey: base64KeyField.optional(),
    biome: biomeRefSchema.optional(),
    replyTo: bytes32Field.optional(),
    thread: z.string().optional(),
    context: bytes32Field.optional(),
    history: bytes32Field.optional(),
    sig: signatureField,
  })
  .refine(
    ({ v, biome, context, history, thread }) =>
      v === 2 || (biome ?? context ?? history ?? thread) === undefined,
    "version 1 has no biome, context, history or thread",
  );

export type Envelope = z.infer<typeof envelopeSchema>;

/** An envelope's optional references. They are not encrypted. */
export type EnvelopeLinks = { replyTo?: Root; thread?: string; context?: Root; history?: Root };

export const parseSignedEnvelope = (blob: Uint8Array): Promise<SignedDocument<Envelope>> =>
  parseSignedDocument(envelopeSchema, blob);

export function createDirectEnvelope(
  author: DocumentAuthor,
  { to, publicKey, text, ...links }: { to: string; publicKey: string; text: string } & EnvelopeLinks,
): Promise<Envelope> {
  const header = { to, ephemeralPubKey: author.keys.publicKey };
  return writeEnvelope(author, header, text, sharedKey(author.keys, publicKey), links);
}

export function createBiomeEnvelope(
  author: DocumentAuthor,
  { biome, key, text, ...links }: { biome: BiomeRef; key: Uint8Array; text: string } & EnvelopeLinks,
): Promise<Envelope> {
  const { name, version, root } = biome;
  return writeEnvelope(author, { to: name, biome: { name, version, root } }, text, key, links);
}

async function writeEnvelope(
  { name, signText, entropy = systemClockAndRandom }: DocumentAuthor,
  header: Pick<Envelope, "to" | "ephemeralPubKey" | "biome">,
  text: string,
  key: Uint8Array,
  { replyTo, thread, context, history }: EnvelopeLinks,
): Promise<Envelope> {
  assertTextSize(text);
  const sealed = seal(text, key, entropy);
  const links = { replyTo, thread, context, history };
  const envelope = { v: 2 as const, from: name, ts: entropy.now(), ...header, ...sealed, ...links };
  return validateAndSignDocument(envelopeSchema, envelope, signText);
}
