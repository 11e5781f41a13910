import { base64 } from "@scure/base";
import type { Address, Hex } from "viem";
import { deriveRepeatableKeys } from "@/lib/client/identity/keys/signature-keys";
import { type KeyPair, seal, sharedKey, systemClockAndRandom, unseal } from "@/lib/protocol/box";
import { InvalidInputError } from "@/lib/protocol/errors";
import { base64KeyField, nonceField } from "@/lib/protocol/fields";
import { InvalidDocumentError } from "@/lib/protocol/invalid-document-error";
import { isEoaSignature, keygenText, keyPairFromSecret } from "@/lib/protocol/keys";
import { assertTextSize } from "@/lib/protocol/limits";
import { type MaybeConnectedWallet, toTextSigner } from "./clients";
import type { Ciphertext } from "./documents";

/** The error does not quote the key, which may be a secret one. */
function parseKey(key: string): string {
  if (!base64KeyField.safeParse(key).success)
    throw new InvalidInputError("INVALID_ARGUMENT", "An X25519 key must be 32 bytes in base64.");
  return key;
}

/** What is sealed with mismatched keys could never be opened, so `publicKey` is checked if it is given. */
export function toKeyPair(secretKey: string, publicKey?: string): KeyPair {
  const keys = keyPairFromSecret(base64.decode(parseKey(secretKey)));
  if (publicKey !== undefined && publicKey !== keys.publicKey)
    throw new InvalidInputError("INVALID_ARGUMENT", "The public key does not belong to the secret key.");
  return keys;
}

const boxKey = (publicKey: string, secretKey: string): Uint8Array =>
  sharedKey(toKeyPair(secretKey), parseKey(publicKey));

export const generateKeyPair = (): KeyPair => keyPairFromSecret(systemClockAndRandom.randomBytes(32));

export const keygenMessage = (version = 1): string => keygenText(version);

/** Signs twice, and rejects a wallet whose signature could not give the same keys again. */
export const generateKeyPairFromSignature = async (
  wallet: MaybeConnectedWallet,
  version = 1,
): Promise<KeyPair> => deriveRepeatableKeys(toTextSigner(wallet), keygenText(version));

export const signEIP191 = async (wallet: MaybeConnectedWallet, message: string): Promise<Hex> =>
  toTextSigner(wallet).signText(message);

/** Resolves to false for a malformed signature too. */
export const verifyEIP191 = (address: Address, message: string, signature: Hex): Promise<boolean> =>
  isEoaSignature(message, signature, address);

/** Encrypts with NaCl's `secretbox`, under a biome's key `K`. */
export function encryptBiomePayload(payload: string, K: Uint8Array): Ciphertext {
  assertTextSize(payload);
  return seal(payload, K);
}

export function decryptBiomePayload(ciphertext: string, nonce: string, K: Uint8Array): string {
  const text = nonceField.safeParse(nonce).success ? unseal({ ciphertext, nonce }, [K]) : undefined;
  if (text !== undefined) return text;
  throw new InvalidDocumentError(
    "decryption",
    "Decryption failed: the key is wrong, or the data was changed.",
  );
}

/** Encrypts with NaCl's `box`. */
export const encryptMessage = (
  message: string,
  recipientPublicKey: string,
  senderSecretKey: string,
): Ciphertext => encryptBiomePayload(message, boxKey(recipientPublicKey, senderSecretKey));

export const decryptMessage = (
  ciphertext: string,
  nonce: string,
  senderPublicKey: string,
  recipientSecretKey: string,
): string => decryptBiomePayload(ciphertext, nonce, boxKey(senderPublicKey, recipientSecretKey));

/** Encrypts a biome's key for one member. */
export const wrapKey = (K: Uint8Array, memberPublicKey: string, ownerSecretKey: string): Ciphertext =>
  encryptMessage(base64.encode(K), memberPublicKey, ownerSecretKey);

export function unwrapKey(wrap: Ciphertext, ownerPublicKey: string, memberSecretKey: string): Uint8Array {
  const key = base64KeyField.safeParse(
    decryptMessage(wrap.ciphertext, wrap.nonce, ownerPublicKey, memberSecretKey),
  );
  if (!key.success) throw new InvalidDocumentError("malformed", "The wrap does not hold a 32-byte key.");
  return base64.decode(key.data);
}
