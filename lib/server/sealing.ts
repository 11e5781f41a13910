import { createHmac } from "node:crypto";
import nacl from "tweetnacl";
import { fromUtf8, toUtf8 } from "@/lib/protocol/text";

/** Each has a key of its own, so that what was stored as one cannot be passed off as another. */
type Purpose = "webhooks" | "peers" | "home channels" | "tasks";

const keyOf = (secret: string, purpose: Purpose): Uint8Array =>
  createHmac("sha256", secret).update(purpose).digest();

/** Encrypts credentials for the database, so that a copy of it without the console's secret has none. */
export function seal(secret: string, purpose: Purpose, value: object): string {
  const nonce = nacl.randomBytes(nacl.secretbox.nonceLength);
  const box = nacl.secretbox(toUtf8(JSON.stringify(value)), nonce, keyOf(secret, purpose));
  return Buffer.concat([nonce, box]).toString("base64");
}

/** Gives `undefined` if the console's secret has changed since. */
export function unseal<T>(secret: string, purpose: Purpose, sealed: string): T | undefined {
  const bytes = Buffer.from(sealed, "base64");
  const { nonceLength } = nacl.secretbox;
  const opened = nacl.secretbox.open(
    bytes.subarray(nonceLength),
    bytes.subarray(0, nonceLength),
    keyOf(secret, purpose),
  );
  return opened ? JSON.parse(fromUtf8(opened)) : undefined;
}
