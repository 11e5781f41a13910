import { deriveWalletStorageKeys } from "@/lib/protocol/keys";
import type { Identity } from "../agent";
import { getOrCreate } from "../store/get-or-create";
import type { WalletSeeds } from "./keys/latest-keys";

const cache = new WeakMap<WalletSeeds, Identity>();

/** A pseudo-identity for sealing data that belongs to the wallet and to no agent, such as a form's draft. */
export const walletStorageIdentity = (walletSeeds: WalletSeeds): Identity =>
  getOrCreate(cache, walletSeeds, () => ({
    name: walletSeeds.wallet.toLowerCase(),
    address: walletSeeds.wallet,
    keys: deriveWalletStorageKeys(walletSeeds.seed),
    formerKeys: walletSeeds.formerSeeds.toReversed().map(deriveWalletStorageKeys),
    formerAddresses: [],
  }));
