import type { Address, Hex } from "viem";
import type { Signer } from "@/lib/network/rpc/signer";
import type { KeyPair } from "@/lib/protocol/box";
import { defineError } from "@/lib/protocol/errors";
import { isEoaSignature, keygenText, keyPairFromSignature } from "@/lib/protocol/keys";
import type { Identity } from "../../agent";
import { deriveSeedIdentity, nextSeedIdentity, type Seeds, seedVersion } from "./seed-keys";

/** The wallet cannot be relied on to give the same keys again, so nothing may be derived from it. */
export class UnrepeatableSignatureError extends defineError(
  "UnrepeatableSignatureError",
  "UNSUPPORTED_WALLET",
) {}

const unusableWallet = (reason: string) =>
  new UnrepeatableSignatureError(`This wallet ${reason}, so its signature cannot be a key.`);

type TextSigner = Pick<Signer, "address" | "signText">;

export async function signForKey(wallet: TextSigner, text: string): Promise<Hex> {
  const signature = await wallet.signText(text);
  if (await isEoaSignature(text, signature, wallet.address)) return signature;
  throw unusableWallet("is a contract account");
}

export function assertSameSignature(first: string, second: string): void {
  if (first !== second) throw unusableWallet("signs differently each time");
}

export const deriveSignatureKeys = async (wallet: TextSigner, text: string): Promise<KeyPair> =>
  keyPairFromSignature(await signForKey(wallet, text));

/** Keys that are about to be published are derived twice, to be sure that they can be derived again. */
export async function deriveRepeatableKeys(wallet: TextSigner, text: string): Promise<KeyPair> {
  const keys = await deriveSignatureKeys(wallet, text);
  assertSameSignature(keys.publicKey, (await deriveSignatureKeys(wallet, text)).publicKey);
  return keys;
}

export type FoundSignatureKeys = { keys: KeyPair; formerKeys: KeyPair[]; keyVersion: number | undefined };

/**
 * Derives a key from the signature of each of `texts`, until the `current` key and all the `earlier` ones are
 * found. Each signature may be a wallet prompt, so it stops as soon as it can.
 */
export async function findSignatureKeys(
  wallet: Signer,
  texts: string[],
  { current, earlier }: { current: string; earlier: string[] },
): Promise<FoundSignatureKeys | undefined> {
  const missing = new Set([current, ...earlier]);
  const found = new Map<string, Omit<FoundSignatureKeys, "formerKeys">>();
  for (const text of texts) {
    if (missing.size === 0) break;
    const keys = await deriveSignatureKeys(wallet, text);
    const keyVersion = Number(/^hermes-keygen-v(\d+)$/.exec(text)?.[1]) || undefined;
    if (missing.delete(keys.publicKey)) found.set(keys.publicKey, { keys, keyVersion });
  }
  const match = found.get(current);
  found.delete(current);
  return match && { ...match, formerKeys: [...found.values()].map(({ keys }) => keys).reverse() };
}

export const keygenTexts = (highest: number): string[] =>
  Array.from({ length: highest }, (_, index) => keygenText(index + 1));

// If a wallet's signatures are not deterministic, a name that points to it gets X25519 keys from the seed.

export function asWalletSigned({ name, keys, formerKeys, origin }: Identity, address: Address): Identity {
  return { name, address, keys, formerKeys, formerAddresses: [], origin };
}

export const nextSeededWalletIdentity = async (seeds: Seeds, before: Identity): Promise<Identity> =>
  asWalletSigned(await nextSeedIdentity(seeds, before), before.address);

/** Searches the seeds for the identity with `publicKey`. `count` is how many keys the name has published. */
export async function findSeededWalletIdentity(
  seeds: Seeds & { wallet: Address },
  name: string,
  publicKey: string,
  count: number,
): Promise<Identity | undefined> {
  let identity: Identity | undefined;
  for (let version = 1; version <= seedVersion(seeds); version++) {
    for (let generation = 0; generation < Math.max(1, count); generation++) {
      identity = await deriveSeedIdentity(seeds, name, { version, generation }, identity);
      if (identity.keys.publicKey === publicKey) return asWalletSigned(identity, seeds.wallet);
    }
  }
  return undefined;
}
