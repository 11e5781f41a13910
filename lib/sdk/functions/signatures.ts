// Every document is signed in the same way, so these differ only in their types.

import type { Address, Hex } from "viem";
import { canonicalJson } from "@/lib/protocol/canonical-json";
import { verifyEIP191 } from "./crypto";
import type {
  AnimaDoc,
  AnimusDoc,
  BiomeDoc,
  UnsignedAnimaDoc,
  UnsignedAnimusDoc,
  UnsignedBiomeDoc,
  UnsignedManifest,
} from "./documents";

export const biomeSigningPayload: (doc: UnsignedBiomeDoc) => string = canonicalJson;
export const animaSigningPayload: (doc: UnsignedAnimaDoc) => string = canonicalJson;
export const animusSigningPayload: (doc: UnsignedAnimusDoc) => string = canonicalJson;
export const manifestSigningPayload: (manifest: UnsignedManifest) => string = canonicalJson;

const isSignedBy = async ({ sig, ...unsigned }: { sig: Hex }, address: Address): Promise<boolean> =>
  verifyEIP191(address, canonicalJson(unsigned), sig);

export const verifyBiomeDoc: (doc: BiomeDoc, owner: Address) => Promise<boolean> = isSignedBy;
export const verifyAnima: (doc: AnimaDoc, agent: Address) => Promise<boolean> = isSignedBy;
export const verifyAnimus: (doc: AnimusDoc, owner: Address) => Promise<boolean> = isSignedBy;
