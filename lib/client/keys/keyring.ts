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

/** The seeds and agent identities of an unlocked wallet. */
export type Keyring = Holder & {
  source: "signature" | "recovery";
  /** Whether the seed is known to be reproducible. No keys derived from it are published until it is. */
  proven: boolean;
  identities: Identity[];
  /** The public keys of agents that the user has removed, so that they are not rediscovered on the chain. */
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

/** Reads a seed's agent list from the console. `retired` means that "Replace all keys" replaced the seed. */
export type ReadAgentList = (holder: Holder) => Promise<{ list?: AgentList; retired: boolean }>;

const NO_LIST: ReadAgentList = async () => ({ retired: false });

type Found = { holder: Holder; holdings: Holding[]; list?: AgentList; retired: boolean };

async function find(network: Network, holder: Holder, readList: ReadAgentList): Promise<Found> {
  // An unreadable list must not block unlocking. The dashboard fetches it again, and reports any failure.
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

/** Catches up with a "Replace all keys" on another device. Returns a keyring updater, and may prompt. */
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

/** A name that left this seed may be on the next seed version. Checking each version costs a signature. */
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
  // If the wallet signed for all its names itself, its first key replacement leaves neither of those signs.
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
    // Seed keys that match the chain were derived once before, which proves the signature deterministic.
    proven: keyring.proven || identity.origin !== undefined,
  };
}

/** Adds the agents found on the chain, including those with broken records. */
export function withHoldings(keyring: Keyring, holdings: Holding[]): Keyring {
  return holdings.reduce((next, holding) => {
    const identity = identityIn(holding);
    if (!identity || keyring.removed?.includes(identity.keys.publicKey)) return next;
    const held = next.identities.find(({ name }) => name === holding.name);
    // If this device has other keys for the name, those that it no longer publishes are kept only to decrypt.
    const isNewest = holding.kind === "unlocked" && held?.keys.publicKey !== identity.keys.publicKey;
    return withIdentity(next, held && !isNewest ? mergeIdentities(identity, held) : identity);
  }, keyring);
}

/** Whether the identity's keys still come from a seed that "Replace all keys" has retired. */
export const onRetiredSeed = (seeds: Seeds, { origin }: Identity): boolean =>
  origin !== undefined && origin.version < seedVersion(seeds);
