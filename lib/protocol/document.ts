import type { Address, Hex } from "viem";
import type * as z from "zod";
import type { ClockAndRandom, KeyPair } from "./box";
import { canonicalJson } from "./canonical-json";
import { InvalidInputError } from "./errors";
import { formatZodIssues } from "./fields";
import { InvalidDocumentError } from "./invalid-document-error";
import { assertBlobSize } from "./limits";
import { stripZeroPadding } from "./root";
import { fromUtf8, toUtf8 } from "./text";

/** An EIP-191 `personal_sign`. */
export type SignText = (text: string) => Promise<Hex>;

export type DocumentAuthor = {
  name: string;
  address: Address;
  keys: KeyPair;
  signText: SignText;
  entropy?: ClockAndRandom;
};

/** A valid document and its signer. The caller must still check that the signer is authorised. */
export type SignedDocument<T> = { document: T; signer: Address };

export async function signDocument<T extends object>(document: T, sign: SignText): Promise<T & { sig: Hex }> {
  return { ...document, sig: await sign(canonicalJson(document)) };
}

const PLACEHOLDER_SIGNATURE = `0x${"0".repeat(130)}`;

/** Validates and then signs. Publishing is permanent, so a document that readers reject is never signed. */
export async function validateAndSignDocument<T extends object>(
  schema: z.ZodType,
  document: T,
  sign: SignText,
): Promise<T & { sig: Hex }> {
  const { error } = schema.safeParse({ ...document, sig: PLACEHOLDER_SIGNATURE });
  if (!error) return signDocument(document, sign);
  const problems = formatZodIssues(error).slice(0, 200);
  throw new InvalidInputError("INVALID_ARGUMENT", `This cannot be published. ${problems}.`);
}

export function encodeDocument(document: object): Uint8Array {
  const bytes = toUtf8(canonicalJson(document));
  assertBlobSize(bytes);
  return bytes;
}

export function parseDocumentJson(source: Uint8Array | string): unknown {
  try {
    return JSON.parse(typeof source === "string" ? source : fromUtf8(stripZeroPadding(source)));
  } catch {
    // The parser's own error quotes its input, which may be decrypted text.
    throw new InvalidDocumentError("malformed", "It is not JSON.");
  }
}

export function parseDocument<T>(schema: z.ZodType<T>, json: unknown): T {
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const hasVersion = typeof json === "object" && json !== null && "v" in json;
  if (hasVersion && parsed.error.issues.some(({ path }) => path[0] === "v")) {
    throw new InvalidDocumentError("version", "It is in a format version that this console does not know.");
  }
  const message = `It is not a Hermes document (${formatZodIssues(parsed.error).slice(0, 200)}).`;
  throw new InvalidDocumentError("malformed", message);
}

/** Parses a document and recovers its signer. The signature also covers fields unknown to the schema. */
export async function parseSignedDocument<T extends { sig: Hex; from?: string; createdBy?: string }>(
  schema: z.ZodType<T>,
  source: Uint8Array | string,
): Promise<SignedDocument<T>> {
  const json = parseDocumentJson(source);
  const document = parseDocument(schema, json);
  // Imported lazily: the page leaves most verification to its worker, and rarely needs secp256k1.
  const { recoverSigner } = await import("./signature");
  try {
    const message = canonicalJson({ ...(json as object), sig: undefined });
    const author = document.from ?? document.createdBy ?? "";
    return { document, signer: recoverSigner(message, document.sig, author) };
  } catch (cause) {
    throw new InvalidDocumentError("signature", "Its signature cannot be checked.", { cause });
  }
}

/** `allowed` holds the current address of `name`, and its address when the document was published. */
export function assertSignedBy(signer: Address, name: string, allowed: (Address | undefined)[]): void {
  if (allowed.every((address) => address === undefined)) {
    throw new InvalidDocumentError("unknown-sender", `${name} has no address in ENS.`);
  }
  if (!allowed.some((address) => address?.toLowerCase() === signer.toLowerCase())) {
    throw new InvalidDocumentError("signature", `It was not signed by ${name}.`);
  }
}
