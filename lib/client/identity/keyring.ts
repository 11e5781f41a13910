import { type Address, bytesToHex, type Hex } from "viem";
import { sameAddress } from "@/lib/network/ens/names";
import { isUserRejection } from "@/lib/network/errors";
import type { ChainClient, Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/rpc/signer";
import { systemClockAndRandom } from "@/lib/protocol/box";
import { KeyError } from "@/lib/protocol/errors";
import { seedFromSignature, unlockText } from "@/lib/protocol/keys";
import type { RecoverySeed } from "@/lib/protocol/recovery-file";
import type { Identity } from "../agent";
import { countPrompts, type Step, stepWithResult } from "../steps";
import { type AgentList, applyAgentList, type KeyringAgents } from "./agent-list";
import { mergeIdentities } from "./identities";
import type { WalletSeeds } from "./keys/latest-keys";
import { type Seeds, seedVersion } from "./keys/seed-keys";
import { assertSameSignature, signForKey } from "./keys/signature-keys";
import { findOwnedNames, identityOfOwnedName, type OwnedName } from "./owned-names";

/** The seeds and agent identities of an unlocked wallet. */
export type Keyring = WalletSeeds & KeyringAgents & KeyringSource;

/** `proven`: the seed is known to be reproducible. No keys derived from it are published until it is. */
type KeyringSource = { source: "signature" | "recovery"; proven: boolean };

export const signForSeed = async ({ config }: ChainClient, wallet: Signer, version: number): Promise<Hex> =>
  seedFromSignature(await signForKey(wallet, unlockText(config.chainId, version)));

export async function assertSeedReproducible(
  chain: ChainClient,
  wallet: Signer,
  keyring: Keyring,
): Promise<void> {
  if (!keyring.proven)
    assertSameSignature(keyring.seed, await signForSeed(chain, wallet, seedVersion(keyring)));
}

export const withNewSeed = <T extends Seeds>(seeds: T, seed: Hex): T => ({
  ...seeds,
  seed,
  formerSeeds: [...seeds.formerSeeds, seeds.seed],
});

/** Reads a seed's agent list from the console. `retired` means that "Replace all keys" replaced the seed. */
export type ReadAgentList = (walletSeeds: WalletSeeds) => Promise<{ list?: AgentList; retired: boolean }>;

const NO_LIST: ReadAgentList = async () => ({ retired: false });

type SeedContents = { walletSeeds: WalletSeeds; ownedNames: OwnedName[]; list?: AgentList; retired: boolean };

async function readSeedContents(
  network: Network,
  walletSeeds: WalletSeeds,
  readList: ReadAgentList,
): Promise<SeedContents> {
  // An unreadable list must not block unlocking. The dashboard fetches it again, and reports any failure.
  const [ownedNames, saved] = await Promise.all([
    findOwnedNames(network, walletSeeds),
    readList(walletSeeds).catch(() => NO_LIST(walletSeeds)),
  ]);
  return { walletSeeds, ownedNames, ...saved };
}

function withSeedContents(
  keyring: Keyring,
  { walletSeeds: { seed, formerSeeds }, ownedNames, list = {} }: SeedContents,
): Keyring {
  return applyAgentList(addOwnedNamesToKeyring({ ...keyring, seed, formerSeeds }, ownedNames), list);
}

export function unlockSteps(
  network: Network,
  wallet: Signer,
  readList = NO_LIST,
): { steps: Step[]; keyring(): Keyring } {
  const seed = stepWithResult("Sign the unlock message", countPrompts(wallet), () =>
    signForSeed(network, wallet, 1),
  );
  const keyring = stepWithResult("Find your agents", 0, async (): Promise<Keyring> => {
    const walletSeeds = { wallet: wallet.address, seed: seed.result(), formerSeeds: [] };
    const found = await findNewestSeed(network, wallet, walletSeeds, readList);
    return withSeedContents({ ...walletSeeds, source: "signature", identities: [], proven: false }, found);
  });
  return { steps: [seed, keyring], keyring: keyring.result };
}

/** Catches up with a "Replace all keys" on another device. Returns a keyring updater, and may prompt. */
export async function syncReplacedSeed(
  network: Network,
  wallet: Signer,
  keyring: Keyring,
  readList: ReadAgentList,
): Promise<(current: Keyring) => Keyring> {
  const found = await findNewestSeed(network, wallet, keyring, readList);
  return (current) =>
    seedVersion(current) > seedVersion(found.walletSeeds) ? current : withSeedContents(current, found);
}

/** A name that left this seed may be on the next seed version. Checking each version costs a signature. */
async function findNewestSeed(
  network: Network,
  wallet: Signer,
  first: WalletSeeds,
  readList: ReadAgentList,
): Promise<SeedContents> {
  const hasLeftSeed = ({ ownedNames, retired }: SeedContents) =>
    retired || ownedNames.some((ownedName) => "leftNewestSeed" in ownedName && ownedName.leftNewestSeed);
  const isInUse = ({ walletSeeds, ownedNames, list, retired }: SeedContents) =>
    retired ||
    list ||
    ownedNames.map(identityOfOwnedName).some((each) => each?.origin?.version === seedVersion(walletSeeds));
  let found = await readSeedContents(network, first, readList);
  // If the wallet signed for all its names itself, its first key replacement leaves neither of those signs.
  const kinds = found.ownedNames.map(({ kind }) => kind);
  const mayHaveMoved =
    kinds.includes("wallet-signs") && kinds.includes("other-keys") && !kinds.includes("unlocked");
  while (hasLeftSeed(found) || (mayHaveMoved && found.walletSeeds === first)) {
    const version = seedVersion(found.walletSeeds) + 1;
    const seed = await signForSeed(network, wallet, version).catch((error: unknown) => {
      const hasAgents = found.ownedNames.some(({ kind }) => kind === "unlocked");
      if (!isUserRejection(error) || (!mayHaveMoved && !hasAgents)) throw error;
    });
    if (!seed) break;
    const next = await readSeedContents(network, withNewSeed(found.walletSeeds, seed), readList);
    if (!found.retired && !isInUse(next)) break;
    found = next;
  }
  return found;
}

export const randomSeed = (): Hex => bytesToHex(systemClockAndRandom.randomBytes(32));

export function createRecoverySeed({ config }: ChainClient, wallet: Address): RecoverySeed {
  return { wallet, chainId: config.chainId, seed: randomSeed(), formerSeeds: [] };
}

export async function recoverKeyring(
  network: Network,
  wallet: Address,
  recovery: RecoverySeed,
  readList = NO_LIST,
): Promise<Keyring> {
  if (!sameAddress(recovery.wallet, wallet)) {
    const message = `This recovery file is for the wallet ${recovery.wallet}. Connect that one.`;
    throw new KeyError("BAD_KEY_FILE", message);
  }
  if (recovery.chainId !== network.config.chainId) {
    const message = `This recovery file is for chain ${recovery.chainId}, not ${network.config.chainId}.`;
    throw new KeyError("BAD_KEY_FILE", message);
  }
  const walletSeeds = { wallet, seed: recovery.seed, formerSeeds: recovery.formerSeeds };
  const found = await readSeedContents(network, walletSeeds, readList);
  return withSeedContents({ ...walletSeeds, source: "recovery", proven: true, identities: [] }, found);
}

/** Adds an identity, or merges it with the one of that name. */
export function addIdentityToKeyring(keyring: Keyring, identity: Identity): Keyring {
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
export function addOwnedNamesToKeyring(keyring: Keyring, ownedNames: OwnedName[]): Keyring {
  return ownedNames.reduce((next, ownedName) => {
    const identity = identityOfOwnedName(ownedName);
    if (!identity || keyring.removed?.includes(identity.keys.publicKey)) return next;
    const held = next.identities.find(({ name }) => name === ownedName.name);
    // If this device has other keys for the name, those that it no longer publishes are kept only to decrypt.
    const isNewest = ownedName.kind === "unlocked" && held?.keys.publicKey !== identity.keys.publicKey;
    return addIdentityToKeyring(next, held && !isNewest ? mergeIdentities(identity, held) : identity);
  }, keyring);
}

/** Whether the identity's keys still come from a seed that "Replace all keys" has retired. */
export const isOnRetiredSeed = (seeds: Seeds, { origin }: Identity): boolean =>
  origin !== undefined && origin.version < seedVersion(seeds);
