import { deriveWalletKeys } from "@/lib/protocol/keys";
import type { Identity } from "../agent";
import { remember } from "../remember";
import type { Holder } from "./holdings";

const derived = new WeakMap<Holder, Identity>();

/** A pseudo-identity for sealing data that belongs to the wallet and to no agent, such as a form's draft. */
export const walletIdentity = (holder: Holder): Identity =>
  remember(derived, holder, () => ({
    name: holder.wallet.toLowerCase(),
    address: holder.wallet,
    keys: deriveWalletKeys(holder.seed),
    formerKeys: holder.formerSeeds.toReversed().map(deriveWalletKeys),
    formerAddresses: [],
  }));
