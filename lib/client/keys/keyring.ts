import { type Address, bytesToHex, type Hex } from "viem";
import { sameAddress } from "@/lib/network/ens-names";
import { isDeclined } from "@/lib/network/errors";
import type { Ledger, Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/signer";
import { systemEntropy } from "@/lib/protocol/box";
import { seedFromSignature, unlockText } from "@/lib/protocol/keys";
import type { Recovery } from "@/lib/protocol/recovery-file";
import type { Identity } from "../agent";
import { producing, promptsOf, type Step } from "../steps";
import { findHoldings, type Holder, type Holding } from "./holdings";
import { type Seeds, seedVersion } from "./own-key";
import { assertRepeated, signForKey } from "./wallet-keys";

/** All that an unlocked wallet holds. */
export type Keyring = Holder & {
  source: "signature" | "recovery";
  /** Whether the seed is known to be obtainable again. Nothing is published from one that is not. */
  proven: boolean;
  identities: Identity[];
};

export const signForSeed = async ({ facts }: Ledger, wallet: Signer, version: number): Promise<Hex> =>
  seedFromSignature(await signForKey(wallet, unlockText(facts.chainId, version)));

export async function proveSeed(ledger: Ledger, wallet: Signer, keyring: Keyring): Promise<void> {
  if (!keyring.proven) assertRepeated(keyring.seed, await signForSeed(ledger, wallet, seedVersion(keyring)));
}

export const withNewSeed = <T extends Seeds>(seeds: T, seed: Hex): T => ({
  ...seeds,
  seed,
  formerSeeds: [...seeds.formerSeeds, seeds.seed],
});

export const unlockedIn = (holdings: Holding[]): Identity[] =>
  holdings.flatMap((holding) => (holding.kind === "unlocked" ? [holding.identity] : []));

export function unlockSteps(network: Network, wallet: Signer): { steps: Step[]; keyring(): Keyring } {
  const seed = producing("Sign the unlock message", promptsOf(wallet), () => signForSeed(network, wallet, 1));
  const keyring = producing("Find your agents", 0, async (): Promise<Keyring> => {
    const { holder, holdings } = await followReplacements(network, wallet, {
      wallet: wallet.address,
      seed: seed.result(),
      formerSeeds: [],
    });
    const identities = unlockedIn(holdings);
    // Keys that match the chain were derived before, so the signature has repeated.
    return { ...holder, source: "signature", identities, proven: identities.length > 0 };
  });
  return { steps: [seed, keyring], keyring: keyring.result };
}

/** A name that has left this seed may have moved to the next version, which takes one more signature to find out. */
async function followReplacements(
  network: Network,
  wallet: Signer,
  first: Holder,
): Promise<{ holder: Holder; holdings: Holding[] }> {
  const movedOn = (holdings: Holding[]) =>
    holdings.some((holding) => holding.kind === "other-keys" && holding.movedOn);
  let found = { holder: first, holdings: await findHoldings(network, first) };
  // A wallet that signed for all its names itself leaves no such trail when it first replaces its keys.
  const kinds = found.holdings.map(({ kind }) => kind);
  const mayHaveMoved =
    kinds.includes("wallet-signs") && kinds.includes("other-keys") && !kinds.includes("unlocked");
  while (movedOn(found.holdings) || (mayHaveMoved && found.holder === first)) {
    const seed = await signForSeed(network, wallet, seedVersion(found.holder) + 1).catch((error: unknown) => {
      if (!isDeclined(error) || (!mayHaveMoved && unlockedIn(found.holdings).length === 0)) throw error;
    });
    if (!seed) break;
    const holder = withNewSeed(found.holder, seed);
    const holdings = await findHoldings(network, holder);
    if (!movedOn(holdings) && unlockedIn(holdings).length === unlockedIn(found.holdings).length) break;
    found = { holder, holdings };
  }
  return found;
}

export const randomSeed = (): Hex => bytesToHex(systemEntropy.randomBytes(32));

export function newRecovery({ facts }: Ledger, wallet: Address): Recovery {
  return { wallet, chainId: facts.chainId, seed: randomSeed(), formerSeeds: [] };
}

export async function recoverKeyring(
  network: Network,
  wallet: Address,
  recovery: Recovery,
): Promise<Keyring> {
  if (!sameAddress(recovery.wallet, wallet)) {
    throw new Error(`This recovery file is for the wallet ${recovery.wallet}. Connect that one.`);
  }
  if (recovery.chainId !== network.facts.chainId) {
    throw new Error(`This recovery file is for chain ${recovery.chainId}, not ${network.facts.chainId}.`);
  }
  const holder = { wallet, seed: recovery.seed, formerSeeds: recovery.formerSeeds };
  return {
    ...holder,
    source: "recovery",
    proven: true,
    identities: unlockedIn(await findHoldings(network, holder)),
  };
}

/** Adds an identity, or replaces the one of that name. */
export function withIdentity(keyring: Keyring, identity: Identity): Keyring {
  const { identities } = keyring;
  const index = identities.findIndex(({ name }) => name === identity.name);
  return {
    ...keyring,
    identities: index < 0 ? [...identities, identity] : identities.with(index, identity),
    proven: keyring.proven || identity.origin !== undefined,
  };
}

/** Whether "Replace all keys" has yet to reach this identity. */
export const onRetiredSeed = (seeds: Seeds, { origin }: Identity): boolean =>
  origin !== undefined && origin.version < seedVersion(seeds);
