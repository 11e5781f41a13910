import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { base64 } from "@scure/base";
import { type Address, bytesToHex, type Hex, hexToBytes, isAddressEqual, keccak256 } from "viem";
import { privateKeyToAccount } from "#key-account";
import { derivePublicKey } from "#x25519";
import type { KeyPair } from "./box";
import { signatureField } from "./fields";
import { toUtf8 } from "./text";

// Users' keys are derived from every text and constant in this file. Changing one locks them out.

export function unlockText(chainId: number, version = 1): string {
  return [
    "Hermes Console: unlock my agents",
    "",
    "Whoever holds this signature can act as my agents and read their messages. Sign it only in a Hermes Console that you trust.",
    "",
    `Chain ID: ${chainId}`,
    `Version: ${version}`,
  ].join("\n");
}

export const agentKeyText = (name: string): string => `Hermes agent identity v1: ${name}`;
export const USER_KEY_TEXT = "Hermes user identity v1";
export const keygenText = (version: number): string => `hermes-keygen-v${version}`;

/** Some hardware wallets return `v` as 0 or 1. Keys are derived from the form with 27 or 28. */
export function normalizeSignature(signature: Hex): Hex {
  if (!signatureField.safeParse(signature).success) return signature;
  const v = Number.parseInt(signature.slice(130), 16);
  return `${signature.slice(0, 130)}${(v < 2 ? v + 27 : v).toString(16).padStart(2, "0")}`.toLowerCase() as Hex;
}

/** Only an EOA's signature is a safe seed: a contract wallet's may be constant or public. */
export async function isEoaSignature(text: string, signature: Hex, address: Address): Promise<boolean> {
  if (!signatureField.safeParse(signature).success) return false;
  const { recoverSigner } = await import("./signature");
  try {
    return isAddressEqual(recoverSigner(text, signature), address);
  } catch {
    return false;
  }
}

export const seedFromSignature = (signature: Hex): Hex => keccak256(normalizeSignature(signature));

export function keyPairFromSecret(secret: Uint8Array): KeyPair {
  return { publicKey: base64.encode(derivePublicKey(secret)), secretKey: base64.encode(secret) };
}

export const keyPairFromSignature = (signature: Hex): KeyPair =>
  keyPairFromSecret(hexToBytes(seedFromSignature(signature)));

export function deriveAgentPrivateKey(seed: Hex, name: string, generation: number): Hex {
  const salt = toUtf8("hermes-console/agent/v1");
  return bytesToHex(hkdf(sha256, hexToBytes(seed), salt, toUtf8(`${name}|${generation}`), 32));
}

/** The key pair that encrypts data belonging to a wallet rather than to one agent. It is never published. */
export const deriveWalletStorageKeys = (seed: Hex): KeyPair =>
  keyPairFromSecret(
    hkdf(sha256, hexToBytes(seed), toUtf8("hermes-console/wallet/v1"), toUtf8("storage"), 32),
  );

/** Proves to a console that the seed's holder wrote a list of imported agents. It decrypts nothing. */
export const deriveAgentListWriteToken = (seed: Hex): Hex =>
  bytesToHex(hkdf(sha256, hexToBytes(seed), toUtf8("hermes-console/wallet/v1"), toUtf8("write token"), 32));

export type AgentKeys = { privateKey: Hex; address: Address; keys: KeyPair };

/** The X25519 key is the one that the reference SDK derives from the same account. */
export async function agentKeysFromPrivateKey(privateKey: Hex): Promise<AgentKeys> {
  const account = privateKeyToAccount(privateKey);
  const keys = keyPairFromSignature(await account.signMessage({ message: keygenText(1) }));
  return { privateKey, address: account.address, keys };
}
