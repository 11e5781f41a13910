import { deriveWalletKeys } from "@/lib/protocol/keys";
import type { Identity } from "../agent";
import { remember } from "../remember";
import type { Holder } from "./holdings";

const derived = new WeakMap<Holder, Identity>();

/** Stands in for an agent where something is stored that belongs to none of them, such as a form's draft. */
export const walletIdentity = (holder: Holder): Identity =>
  remember(derived, holder, () => ({
    name: holder.wallet.toLowerCase(),
    address: holder.wallet,
    keys: deriveWalletKeys(holder.seed),
    formerKeys: holder.formerSeeds.toReversed().map(deriveWalletKeys),
    formerAddresses: [],
  }));
