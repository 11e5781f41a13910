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
import { type AgentList, withAgentList } from "./agent-list";
import { findHoldings, type Holder, type Holding, identityIn } from "./holdings";
import { mergeIdentities } from "./identities";
import { type Seeds, seedVersion } from "./own-key";
import { assertRepeated, signForKey } from "./wallet-keys";

/** All that an unlocked wallet holds. */
export type Keyring = Holder & {
  source: "signature" | "recovery";
  /** Whether the seed is known to be obtainable again. Nothing is published from one that is not. */
  proven: boolean;
  identities: Identity[];
  /** The public keys of agents that the user has removed. They are not taken up from the chain again. */
  removed?: string[];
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

/** What a console has under a seed. `retired` is set once "Replace all keys" has left that seed. */
export type ReadAgentList = (holder: Holder) => Promise<{ list?: AgentList; retired: boolean }>;

const NO_LIST: ReadAgentList = async () => ({ retired: false });

type Found = { holder: Holder; holdings: Holding[]; list?: AgentList; retired: boolean };

async function find(network: Network, holder: Holder, readList: ReadAgentList): Promise<Found> {
  // A list that cannot be read must not keep anyone out. The dashboard asks for it again, and says if it fails.
  const [holdings, saved] = await Promise.all([
    findHoldings(network, holder),
    readList(holder).catch(() => NO_LIST(holder)),
  ]);
  return { holder, holdings, ...saved };
}

function withFound(keyring: Keyring, { holder: { seed, formerSeeds }, holdings, list = {} }: Found): Keyring {
  return withAgentList(withHoldings({ ...keyring, seed, formerSeeds }, holdings), list);
}

export function unlockSteps(
  network: Network,
  wallet: Signer,
  readList = NO_LIST,
): { steps: Step[]; keyring(): Keyring } {
  const seed = producing("Sign the unlock message", promptsOf(wallet), () => signForSeed(network, wallet, 1));
  const keyring = producing("Find your agents", 0, async (): Promise<Keyring> => {
    const holder = { wallet: wallet.address, seed: seed.result(), formerSeeds: [] };
    const found = await followReplacements(network, wallet, holder, readList);
    return withFound({ ...holder, source: "signature", identities: [], proven: false }, found);
  });
  return { steps: [seed, keyring], keyring: keyring.result };
}

/** Follows a "Replace all keys" that was made elsewhere, and gives the change to the keyring. It may ask the wallet. */
export async function catchUpSeed(
  network: Network,
  wallet: Signer,
  keyring: Keyring,
  readList: ReadAgentList,
): Promise<(current: Keyring) => Keyring> {
  const found = await followReplacements(network, wallet, keyring, readList);
  return (current) =>
    seedVersion(current) > seedVersion(found.holder) ? current : withFound(current, found);
}

/** A name that has left this seed may have moved to the next version, which takes one more signature to find out. */
async function followReplacements(
  network: Network,
  wallet: Signer,
  first: Holder,
  readList: ReadAgentList,
): Promise<Found> {
  const movedOn = ({ holdings, retired }: Found) =>
    retired || holdings.some((holding) => "movedOn" in holding && holding.movedOn);
  const isInUse = ({ holder, holdings, list, retired }: Found) =>
    retired ||
    list ||
    holdings.some((holding) => identityIn(holding)?.origin?.version === seedVersion(holder));
  let found = await find(network, first, readList);
  // A wallet that signed for all its names itself leaves no such trail when it first replaces its keys.
  const kinds = found.holdings.map(({ kind }) => kind);
  const mayHaveMoved =
    kinds.includes("wallet-signs") && kinds.includes("other-keys") && !kinds.includes("unlocked");
  while (movedOn(found) || (mayHaveMoved && found.holder === first)) {
    const seed = await signForSeed(network, wallet, seedVersion(found.holder) + 1).catch((error: unknown) => {
      const hasAgents = found.holdings.some(({ kind }) => kind === "unlocked");
      if (!isDeclined(error) || (!mayHaveMoved && !hasAgents)) throw error;
    });
    if (!seed) break;
    const next = await find(network, withNewSeed(found.holder, seed), readList);
    if (!found.retired && !isInUse(next)) break;
    found = next;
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
  readList = NO_LIST,
): Promise<Keyring> {
  if (!sameAddress(recovery.wallet, wallet)) {
    throw new Error(`This recovery file is for the wallet ${recovery.wallet}. Connect that one.`);
  }
  if (recovery.chainId !== network.facts.chainId) {
    throw new Error(`This recovery file is for chain ${recovery.chainId}, not ${network.facts.chainId}.`);
  }
  const holder = { wallet, seed: recovery.seed, formerSeeds: recovery.formerSeeds };
  const found = await find(network, holder, readList);
  return withFound({ ...holder, source: "recovery", proven: true, identities: [] }, found);
}

/** Adds an identity, or merges it with the one of that name. */
export function withIdentity(keyring: Keyring, identity: Identity): Keyring {
  const { identities } = keyring;
  const index = identities.findIndex(({ name }) => name === identity.name);
  const merged = mergeIdentities(identities[index], identity);
  return {
    ...keyring,
    identities: index < 0 ? [...identities, merged] : identities.with(index, merged),
    // Keys that match the chain were derived before, so the signature has repeated.
    proven: keyring.proven || identity.origin !== undefined,
  };
}

/** Adds the agents that the chain shows, those with broken records too. */
export function withHoldings(keyring: Keyring, holdings: Holding[]): Keyring {
  return holdings.reduce((next, holding) => {
    const identity = identityIn(holding);
    if (!identity || keyring.removed?.includes(identity.keys.publicKey)) return next;
    const held = next.identities.find(({ name }) => name === holding.name);
    // Keys that the name no longer publishes are for reading only, if this device has others for it.
    const isNewest = holding.kind === "unlocked" && held?.keys.publicKey !== identity.keys.publicKey;
    return withIdentity(next, held && !isNewest ? mergeIdentities(identity, held) : identity);
  }, keyring);
}

/** Whether "Replace all keys" has yet to reach this identity. */
export const onRetiredSeed = (seeds: Seeds, { origin }: Identity): boolean =>
  origin !== undefined && origin.version < seedVersion(seeds);
