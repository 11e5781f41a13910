import { deriveWalletKeys } from "@/lib/protocol/keys";
import type { Identity } from "../agent";
import type { Holder } from "./holdings";

/** Stands in for an agent where something is stored that belongs to none of them, such as a form's draft. */
export const walletIdentity = ({ wallet, seed, formerSeeds }: Holder): Identity => ({
  name: wallet.toLowerCase(),
  address: wallet,
  keys: deriveWalletKeys(seed),
  formerKeys: formerSeeds.toReversed().map(deriveWalletKeys),
  formerAddresses: [],
});
