import type { Address, Hex } from "viem";
import * as z from "zod";
import { tryNormalizeName } from "./names";

function hexField<T extends Hex>(bytes: number): z.ZodType<T, T> {
  const pattern = new RegExp(`^0x[0-9a-fA-F]{${2 * bytes}}$`);
  return z.custom<T>((value) => typeof value === "string" && pattern.test(value), {
    error: `expected 0x and ${2 * bytes} hex digits`,
  });
}

/** Strict base64, so that each value has one spelling and can be compared as text. */
function base64Field(pattern: RegExp, bytes: number): z.ZodType<string, string> {
  return z.string().regex(pattern, { error: `expected ${bytes} bytes in base64` });
}

export const addressField = hexField<Address>(20);
export const bytes32Field = hexField<Hex>(32).transform((value) => value.toLowerCase() as Hex);
const CURVE_ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;
export const privateKeyField = bytes32Field.refine(
  (key) => BigInt(key) > 0n && BigInt(key) < CURVE_ORDER,
  "not a secp256k1 key",
);
/** A private key as wallets export it, with or without `0x`. */
export const pastedPrivateKeyField = z
  .string()
  .regex(/^(0x)?[0-9a-f]{64}$/i, { error: "expected a private key of 64 hex digits" })
  .transform((key): Hex => `0x${key.slice(-64)}`)
  .pipe(privateKeyField);
export const signatureField = hexField<Hex>(65);
export const base64KeyField = base64Field(/^[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=$/, 32);
export const nonceField = base64Field(/^[A-Za-z0-9+/]{32}$/, 24);
/** Unix seconds, within what a `Date` can hold. */
export const timeField = z.number().min(0).max(8.64e12);

/** The reference SDK stores names as they were typed, so this field normalises them. */
export const nameField = z.string().transform((name, context) => {
  const normalized = tryNormalizeName(name);
  if (normalized === undefined) context.addIssue({ code: "custom", message: "not a valid ENS name" });
  return normalized ?? z.NEVER;
});

export function formatZodIssues(error: z.ZodError): string {
  return error.issues
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message))
    .join("; ");
}
