import type { Address } from "viem";
import { readAgentNames } from "@/lib/network/directory";
import { claimCall } from "@/lib/network/ens-claims";
import { readPrimaryName, sameAddress } from "@/lib/network/ens-names";
import { ADDR, assertNotBiome, isBiome } from "@/lib/network/ens-records";
import { isOwner } from "@/lib/network/ens-setters";
import { comparePositions } from "@/lib/network/logs";
import type { Network } from "@/lib/network/network";
import { endOfBlock } from "@/lib/network/record-history";
import { RECORD } from "@/lib/protocol/records";
import type { Identity } from "../agent";
import { lookUp } from "../chain-reader";
import type { Lookups } from "../lookups";
import { holdsKey } from "./identities";
import { publishedKeys } from "./latest-keys";
import { latestIdentity, type Seeds, seedVersion } from "./own-key";
import { seededWalletIdentity } from "./wallet-keys";

/** What a wallet, with its seeds, can do with a name. */
export type Holding = {
  name: string;
} /** Its latest keys are from these seeds. Its records may need repair. */ & (
  | { kind: "unlocked"; identity: Identity }
  /** `free`: unowned. `unused`: the wallet's, with no address or key. `retired` is its last identity. */
  | { kind: "free" | "unused"; retired?: Identity; movedOn?: boolean }
  /** It points to the wallet, or did when its key was published. It is repointed only if the user asks. */
  | { kind: "wallet-signs"; publicKey: string | undefined; earlierKeys: string[]; pointsAway: boolean }
  /** The wallet's, with keys not from these seeds. `leftNewestSeed`: they were once from the newest one. */
  | { kind: "other-keys"; retired?: Identity; movedOn: boolean }
);

/** The name's latest identity from these seeds, whether or not its records still publish that. */
export const identityIn = (holding: Holding): Identity | undefined =>
  holding.kind === "unlocked"
    ? holding.identity
    : holding.kind === "wallet-signs"
      ? undefined
      : holding.retired;

export type Holder = Seeds & { wallet: Address };

/** Throws, with the reason, if the wallet neither has the name nor can register it. */
export async function readHolding(network: Network, holder: Holder, name: string): Promise<Holding> {
  const held = await readHeld(await lookUp(network), holder, name);
  if (held) return held;
  if (await isOwner(network, holder.wallet, name)) await assertNotBiome(network, name);
  await claimCall(network, name, holder.wallet);
  return { name, kind: "free" };
}

/** Every name of the wallet's that can be found from the chain alone. */
export async function findHoldings(network: Network, holder: Holder): Promise<Holding[]> {
  const [agents, primary, lookups] = await Promise.all([
    readAgentNames(network),
    readPrimaryName(network, holder.wallet),
    lookUp(network),
  ]);
  const names = [...new Set(primary ? [primary, ...agents] : agents)];
  const held = await Promise.all(
    names.map((name) =>
      readHeld(lookups, holder, name).catch(async (error: unknown) => {
        // A broken resolver on someone else's name must not stop this wallet from unlocking.
        if (await isOwner(network, holder.wallet, name)) throw error;
        return undefined;
      }),
    ),
  );
  return held.filter((holding) => holding !== undefined);
}

async function readHeld(lookups: Lookups, holder: Holder, name: string): Promise<Holding | undefined> {
  const { wallet } = holder;
  const [owned, { address, publicKey }] = await Promise.all([
    isOwner(lookups.ledger, wallet, name),
    lookups.records(name),
  ]);

  const pointsToWallet = sameAddress(address, wallet);
  if (!owned && !pointsToWallet) return undefined;
  if (owned && !publicKey && (await isBiome(lookups.ledger, name))) return undefined;

  const [published, held] = await Promise.all([publishedKeys(lookups, name), lookups.valuesHeld(name, ADDR)]);
  const used = held as Address[];
  const identity = owned
    ? await latestIdentity(holder, name, address ? [...used, address] : used)
    : undefined;
  const isLatest = identity !== undefined && holdsKey(identity, published.at(-1));
  const isCleared = !address && !publicKey;
  if (identity && (sameAddress(identity.address, address) || (isLatest && !isCleared)))
    return { name, kind: "unlocked", identity };

  if (pointsToWallet || (publicKey && (await wasWalletsKey(lookups, wallet, name)))) {
    const seeded = publicKey && (await seededWalletIdentity(holder, name, publicKey, published.length));
    if (seeded) return { name, kind: "unlocked", identity: seeded };
    const earlierKeys = published.filter((key) => key !== publicKey);
    return { name, kind: "wallet-signs", publicKey, earlierKeys, pointsAway: !pointsToWallet };
  }
  const movedOn = !isLatest && identity?.origin.version === seedVersion(holder);
  return { name, kind: isCleared ? "unused" : "other-keys", retired: identity, movedOn };
}

/** Whether the name pointed to the wallet when its present key was published. */
async function wasWalletsKey(lookups: Lookups, wallet: Address, name: string): Promise<boolean> {
  const [addresses, keys] = await Promise.all([
    lookups.changes(name, ADDR),
    lookups.changes(name, RECORD.publicKey),
  ]);
  const key = keys.at(-1);
  const then = key && addresses.findLast((change) => comparePositions(change, endOfBlock(key.block)) < 0);
  return then?.value.toLowerCase() === wallet.toLowerCase();
}
