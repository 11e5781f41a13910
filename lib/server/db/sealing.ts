import { createHmac } from "node:crypto";
import nacl from "tweetnacl";
import { fromUtf8, toUtf8 } from "@/lib/protocol/text";

/** Each purpose has its own key, so a value sealed for one purpose cannot be substituted for another. */
type Purpose = "webhooks" | "peers" | "home channels" | "tasks";

const deriveKey = (secret: string, purpose: Purpose): Uint8Array =>
  createHmac("sha256", secret).update(purpose).digest();

/** Encrypts a value for storage, so that a copy of the database is useless without the console's secret. */
export function sealForStorage(secret: string, purpose: Purpose, value: object): string {
  const nonce = nacl.randomBytes(nacl.secretbox.nonceLength);
  const box = nacl.secretbox(toUtf8(JSON.stringify(value)), nonce, deriveKey(secret, purpose));
  return Buffer.concat([nonce, box]).toString("base64");
}

/** Returns undefined if the value was sealed under a different secret. */
export function unsealFromStorage<T>(secret: string, purpose: Purpose, sealed: string): T | undefined {
  const bytes = Buffer.from(sealed, "base64");
  const { nonceLength } = nacl.secretbox;
  const [nonce, box] = [bytes.subarray(0, nonceLength), bytes.subarray(nonceLength)];
  const opened = nacl.secretbox.open(box, nonce, deriveKey(secret, purpose));
  return opened ? JSON.parse(fromUtf8(opened)) : undefined;
}
