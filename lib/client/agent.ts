import type { Address, Hex } from "viem";
import type { Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/signer";
import type { KeyPair } from "@/lib/protocol/box";
import type { Author } from "@/lib/protocol/document";

/** A name, and the secrets behind it. It is plain data, so it can be saved or handed to a worker. */
export type Identity = {
  name: string;
  address: Address;
  keys: KeyPair;
  /** Missing where a wallet signs for the name. */
  privateKey?: Hex;
  /** What it used before its rotations, newest first. They keep its past readable. */
  formerKeys: KeyPair[];
  formerAddresses: Address[];
  /** For keys that come from the wallet's seed: which version of the seed, and which generation. */
  origin?: { version: number; generation: number };
  /** For a key that its account signs for: the N of `hermes-keygen-v<N>`. */
  keyVersion?: number;
};

/** An identity that can act: it has something to sign with, and a network to write to. */
export type Agent = { identity: Identity; signer: Signer; network: Network };

export const allKeys = ({ keys, formerKeys }: Identity): KeyPair[] => [keys, ...formerKeys];

export const allAddresses = ({ address, formerAddresses }: Identity): Address[] => [
  address,
  ...formerAddresses,
];

export function authorOf({ identity: { name, address, keys }, signer }: Agent): Author {
  return { name, address, keys, signText: signer.signText };
}
