// Every document is signed in the same way, so these differ only in their types.
import type { Address, Hex } from "viem";
import type { Anima } from "@/lib/protocol/anima";
import type { Animus } from "@/lib/protocol/animus";
import type { BiomeDocument } from "@/lib/protocol/biome";
import { canonicalJson } from "@/lib/protocol/canonical-json";
import type { Manifest } from "@/lib/protocol/manifest";
import { verifyEIP191 } from "./crypto";

export type UnsignedBiomeDoc = Omit<BiomeDocument, "sig">;
export type UnsignedAnimaDoc = Omit<Anima, "sig">;
export type UnsignedAnimusDoc = Omit<Animus, "sig">;
export type UnsignedManifest = Omit<Manifest, "sig">;

export const biomeSigningPayload: (doc: UnsignedBiomeDoc) => string = canonicalJson;
export const animaSigningPayload: (doc: UnsignedAnimaDoc) => string = canonicalJson;
export const animusSigningPayload: (doc: UnsignedAnimusDoc) => string = canonicalJson;
export const manifestSigningPayload: (manifest: UnsignedManifest) => string = canonicalJson;

const isSignedBy = async ({ sig, ...unsigned }: { sig: Hex }, address: Address): Promise<boolean> =>
  verifyEIP191(address, canonicalJson(unsigned), sig);

export const verifyBiomeDoc: (doc: BiomeDocument, owner: Address) => Promise<boolean> = isSignedBy;
export const verifyAnima: (doc: Anima, agent: Address) => Promise<boolean> = isSignedBy;
export const verifyAnimus: (doc: Animus, owner: Address) => Promise<boolean> = isSignedBy;
