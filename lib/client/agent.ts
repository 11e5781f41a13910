import type { Address, Hex } from "viem";
import type { Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/rpc/signer";
import type { KeyPair } from "@/lib/protocol/box";
import type { DocumentAuthor } from "@/lib/protocol/document";

/** An agent's ENS name and secret keys. It is plain data, so it can be stored or posted to a worker. */
export type Identity = {
  name: string;
  address: Address;
  keys: KeyPair;
  /** Missing where a wallet signs for the name. */
  privateKey?: Hex;
  /** The keys retired by rotations, newest first. They keep old messages readable. */
  formerKeys: KeyPair[];
  formerAddresses: Address[];
  /** For keys derived from the wallet's seed: the seed's version and the key's generation. */
  origin?: { version: number; generation: number };
  /** For a key derived from the account's signature: the N of `hermes-keygen-v<N>`. */
  keyVersion?: number;
};

/** An identity together with the signer and the network that it needs to write. */
export type Agent = { identity: Identity; signer: Signer; network: Network };

export const allIdentityKeys = ({ keys, formerKeys }: Identity): KeyPair[] => [keys, ...formerKeys];

export const allIdentityAddresses = ({ address, formerAddresses }: Identity): Address[] => [
  address,
  ...formerAddresses,
];

export function toAgentAuthor({ identity: { name, address, keys }, signer }: Agent): DocumentAuthor {
  return { name, address, keys, signText: signer.signText };
}
