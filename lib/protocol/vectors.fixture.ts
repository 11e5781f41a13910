import { base64 } from "@scure/base";
import { privateKeyToAccount } from "viem/accounts";
import { toUtf8 } from "./text";
import vectors from "./vectors/hermes.json";

export { vectors };

export function vectorAccount(name) {
  return vectors.accounts.find(({ ens }) => ens === name);
}

export function vectorRecords(name) {
  const account = vectorAccount(name);
  return { address: account?.address, publicKey: account?.x25519.publicKey };
}

/** An author whose clock and nonces are the ones found in a vector. */
export function vectorAuthor(name, time, ...nonces) {
  const { address, privateKey, x25519 } = vectorAccount(name);
  return {
    name,
    address,
    keys: x25519,
    signText: (message) => privateKeyToAccount(privateKey).signMessage({ message }),
    entropy: { now: () => time, randomBytes: () => base64.decode(nonces.shift()) },
  };
}

export const vectorBytes = ({ blob }) => toUtf8(blob);
export const invalidVectors = (type) => vectors.invalid.cases.filter((vector) => vector.type === type);

const REASONS = {
  signature: "signature",
  decryption: "decryption",
  recipient: "recipient",
  malformed: "malformed",
  unsigned: "malformed",
  "unknown sender": "unknown-sender",
  membership: "membership",
  "name mismatch": "record-mismatch",
  "version mismatch": "record-mismatch",
  version: "version",
  "signer is not the owner": "signature",
};

/** Maps a vector's `refuseBecause` text to a `RefusalReason`. */
export const expectedReason = ({ refuseBecause }) =>
  Object.entries(REASONS).find(([words]) => refuseBecause.startsWith(words))[1];
