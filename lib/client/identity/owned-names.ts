import type { Address } from "viem";
import { buildClaimCall } from "@/lib/network/ens/claim";
import { readAgentNames } from "@/lib/network/ens/directory";
import { endOfBlock } from "@/lib/network/ens/history/record-history";
import { readPrimaryName, sameAddress } from "@/lib/network/ens/names";
import { ADDR_KEY, assertNotBiome, isBiome } from "@/lib/network/ens/records";
import { isNameOwner } from "@/lib/network/ens/write-records";
import type { Network } from "@/lib/network/network";
import { comparePositions } from "@/lib/network/rpc/logs";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Identity } from "../agent";
import { getPinnedReader } from "../chain/chain-reader";
import type { PinnedReader } from "../chain/pinned-reader";
import { identityHasKey } from "./identities";
import { readPublishedKeys, type WalletSeeds } from "./keys/latest-keys";
import { findLatestSeedIdentity, seedVersion } from "./keys/seed-keys";
import { findSeededWalletIdentity } from "./keys/signature-keys";

/** What a wallet, with its seeds, can do with a name. */
export type OwnedName = { name: string } & NameStatus;

type NameStatus =
  /** Its latest keys are from these seeds. Its records may need repair. */
  | { kind: "unlocked"; identity: Identity }
  /** `free`: unowned. `unused`: the wallet's, with no address or key. `retired` is its last identity. */
  | { kind: "free" | "unused"; retired?: Identity; leftNewestSeed?: boolean }
  /** It points to the wallet, or did when its key was published. It is repointed only if the user asks. */
  | { kind: "wallet-signs"; publicKey: string | undefined; earlierKeys: string[]; pointsAway: boolean }
  /** The wallet's, with keys not from these seeds. `leftNewestSeed`: they were once from the newest one. */
  | { kind: "other-keys"; retired?: Identity; leftNewestSeed: boolean };

/** The name's latest identity from these seeds, whether or not its records still publish that. */
export function identityOfOwnedName(ownedName: OwnedName): Identity | undefined {
  if (ownedName.kind === "wallet-signs") return undefined;
  return ownedName.kind === "unlocked" ? ownedName.identity : ownedName.retired;
}

/** Throws, with the reason, if the wallet neither has the name nor can register it. */
export async function readOwnedName(
  network: Network,
  walletSeeds: WalletSeeds,
  name: string,
): Promise<OwnedName> {
  const found = await readIfOwned(await getPinnedReader(network), walletSeeds, name);
  if (found) return found;
  if (await isNameOwner(network, walletSeeds.wallet, name)) await assertNotBiome(network, name);
  await buildClaimCall(network, name, walletSeeds.wallet);
  return { name, kind: "free" };
}

/** Every name of the wallet's that can be found from the chain alone. */
export async function findOwnedNames(network: Network, walletSeeds: WalletSeeds): Promise<OwnedName[]> {
  const [agents, primary, reader] = await Promise.all([
    readAgentNames(network),
    readPrimaryName(network, walletSeeds.wallet),
    getPinnedReader(network),
  ]);
  const names = [...new Set(primary ? [primary, ...agents] : agents)];
  const found = await Promise.all(
    names.map((name) =>
      readIfOwned(reader, walletSeeds, name).catch(async (error: unknown) => {
        // A broken resolver on someone else's name must not stop this wallet from unlocking.
        if (await isNameOwner(network, walletSeeds.wallet, name)) throw error;
        return undefined;
      }),
    ),
  );
  return found.filter((ownedName) => ownedName !== undefined);
}

async function readIfOwned(
  reader: PinnedReader,
  walletSeeds: WalletSeeds,
  name: string,
): Promise<OwnedName | undefined> {
  const { wallet } = walletSeeds;
  const [owned, { address, publicKey }] = await Promise.all([
    isNameOwner(reader.chain, wallet, name),
    reader.records(name),
  ]);

  const pointsToWallet = sameAddress(address, wallet);
  if (!owned && !pointsToWallet) return undefined;
  if (owned && !publicKey && (await isBiome(reader.chain, name))) return undefined;

  const [published, used] = await Promise.all([
    readPublishedKeys(reader, name),
    reader.valueHistory(name, ADDR_KEY),
  ]);
  const identity = owned
    ? await findLatestSeedIdentity(walletSeeds, name, address ? [...used, address] : used)
    : undefined;
  const isLatest = identity !== undefined && identityHasKey(identity, published.at(-1));
  const isCleared = !address && !publicKey;
  if (identity && (sameAddress(identity.address, address) || (isLatest && !isCleared)))
    return { name, kind: "unlocked", identity };

  if (pointsToWallet || (publicKey && (await wasKeyPublishedForWallet(reader, wallet, name)))) {
    const seeded =
      publicKey && (await findSeededWalletIdentity(walletSeeds, name, publicKey, published.length));
    if (seeded) return { name, kind: "unlocked", identity: seeded };
    const earlierKeys = published.filter((key) => key !== publicKey);
    return { name, kind: "wallet-signs", publicKey, earlierKeys, pointsAway: !pointsToWallet };
  }
  const leftNewestSeed = !isLatest && identity?.origin.version === seedVersion(walletSeeds);
  return { name, kind: isCleared ? "unused" : "other-keys", retired: identity, leftNewestSeed };
}

/** Whether the name pointed to the wallet when its present key was published. */
async function wasKeyPublishedForWallet(
  reader: PinnedReader,
  wallet: Address,
  name: string,
): Promise<boolean> {
  const [addresses, keys] = await Promise.all([
    reader.changes(name, ADDR_KEY),
    reader.changes(name, RECORD_KEY.publicKey),
  ]);
  const key = keys.at(-1);
  const then = key && addresses.findLast((change) => comparePositions(change, endOfBlock(key.block)) < 0);
  return then?.value.toLowerCase() === wallet.toLowerCase();
}
