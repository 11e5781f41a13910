// The documents' public types. They are written out because the bundled declarations cannot refer to zod.
// Binary fields are in base64, and times are Unix seconds.
import type { Address, Hex } from "viem";
import type { Root } from "@/lib/protocol/root";

/** A text or a key that is encrypted with NaCl. */
export type Ciphertext = { ciphertext: string; nonce: string };

type Signed = { v: 1; createdAt: number; sig: Hex };

export type EnvelopeV2 = Ciphertext & {
  v: 2;
  from: string;
  to: string;
  ts: number;
  /** In a direct message, the sender's public key. */
  ephemeralPubKey?: string;
  biome?: { name: string; version: number; root: Root };
  replyTo?: Root;
  thread?: string;
  context?: Root;
  history?: Root;
  sig: Hex;
};

export type BiomeDocMember = { ens: string; pubkey: string };

export type BiomeDoc = Signed & {
  name: string;
  goal: string;
  rules: Record<string, unknown>;
  members: BiomeDocMember[];
  /** Each member's copy of the biome's key, by name. */
  wraps: Record<string, Ciphertext>;
  ownerEns: string;
  ownerPubkey: string;
  version: number;
};

export type AnimaDoc = Signed & Ciphertext & { ens: string; ownerAddr: Address; ownerPubkey: string };
export type AnimusDoc = Signed & Ciphertext & { biomeName: string; ownerAddr: Address; ownerEns: string };

export type ManifestKind = "context" | "history";
/** `body` is only the claim of the manifest's creator, until it is compared with the message. */
export type ManifestDocEntry = { ts: number; from: string; rootHash: Root; thread?: string; body?: string };
export type ManifestDoc = Signed & {
  kind: ManifestKind;
  entries: ManifestDocEntry[];
  createdBy: string;
  prev?: Root;
};
export type EncryptedManifestBlob = Ciphertext & { v: 1 } & (
    | { alg: "nacl-secretbox" }
    | { alg: "nacl-box"; ephemeralPubKey: string }
  );

export type UnsignedEnvelope = Omit<EnvelopeV2, "sig">;
export type UnsignedBiomeDoc = Omit<BiomeDoc, "sig">;
export type UnsignedAnimaDoc = Omit<AnimaDoc, "sig">;
export type UnsignedAnimusDoc = Omit<AnimusDoc, "sig">;
export type UnsignedManifest = Omit<ManifestDoc, "sig">;
