import { LRUCache } from "lru-cache";
import { type Hex, isHex } from "viem";
import * as z from "zod";
import { canonicalJson } from "@/lib/protocol/canonical-json";
import { encodeDocument, parseDocument, parseDocumentJson } from "@/lib/protocol/document";
import { InvalidDocumentError } from "@/lib/protocol/invalid-document-error";
import { assertBlobSize } from "@/lib/protocol/limits";
import { tryNormalizeName } from "@/lib/protocol/names";
import type { EnvelopeV2, UnsignedEnvelope } from "./documents";

const hexField = z.custom<Hex>(isHex, { error: "expected hex digits" });

// The caller checks the signature, so this schema must change no value and drop no unknown member.
const envelopeShape = z.looseObject({
  v: z.literal([1, 2]),
  from: z.string(),
  to: z.string(),
  ts: z.number(),
  nonce: z.string(),
  ciphertext: z.string(),
  ephemeralPubKey: z.string().optional(),
  biome: z.looseObject({ name: z.string(), version: z.number(), root: hexField }).optional(),
  replyTo: hexField.optional(),
  thread: z.string().optional(),
  context: hexField.optional(),
  history: hexField.optional(),
  sig: hexField,
});

/**
 * Marks a version 1 envelope, which programs are given as version 2 but which was signed with `v: 1`. A symbol
 * survives `const { sig, ...unsigned } = envelope`, and is left out of JSON.
 */
const SIGNED_AS_V1 = Symbol("signed as version 1");

const asSigned = (envelope: UnsignedEnvelope): object =>
  SIGNED_AS_V1 in envelope ? { ...envelope, v: 1 } : envelope;

export const envelopeSigningPayload = (envelope: UnsignedEnvelope): string =>
  canonicalJson(asSigned(envelope));

export const serializeEnvelope = (envelope: EnvelopeV2): Uint8Array => encodeDocument(asSigned(envelope));

/** Checks only the envelope's shape. It does not check the signature, the sender or the recipient. */
export function parseEnvelope(bytes: Uint8Array): EnvelopeV2 {
  assertBlobSize(bytes);
  const envelope = parseDocument(envelopeShape, parseDocumentJson(bytes));
  const { v, biome, context, history, thread } = envelope;
  if (v === 1 && (biome ?? context ?? history ?? thread) !== undefined)
    throw new InvalidDocumentError(
      "malformed",
      "A version 1 envelope has no biome, context, history or thread.",
    );
  return { ...envelope, v: 2, ...(v === 1 && { [SIGNED_AS_V1]: true }) };
}

/** Remembers the most recent pairs of sender and nonce. */
export class ReplayCache {
  readonly #seen: LRUCache<string, true>;

  constructor(maxEntries = 10_000) {
    this.#seen = new LRUCache({ max: maxEntries });
  }

  /** Returns true for a repeat. Call it last, or a forgery that comes first will hide the real message. */
  check(from: string, nonce: string): boolean {
    const key = `${tryNormalizeName(from) ?? from} ${nonce}`;
    const isRepeat = this.#seen.has(key);
    this.#seen.set(key, true);
    return isRepeat;
  }
}
