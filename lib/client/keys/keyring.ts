import { type Address, bytesToHex, type Hex } from "viem";
import { sameAddress } from "@/lib/network/ens-names";
import type { Ledger } from "@/lib/network/network";
import type { Signer } from "@/lib/network/signer";
import { systemEntropy } from "@/lib/protocol/box";
import { seedFromSignature, unlockText } from "@/lib/protocol/keys";
import type { Recovery } from "@/lib/protocol/recovery-file";
import type { Identity } from "../agent";
import { producing, type Step } from "../steps";
import { findHoldings } from "./holdings";
import { signForKey } from "./wallet-keys";

/** All that an unlocked wallet holds. */
export type Keyring = {
  wallet: Address;
  seed: Hex;
  source: "signature" | "recovery";
  /** Whether the seed is known to be obtainable again. Nothing is published from one that is not. */
  proven: boolean;
  identities: Identity[];
};

export const signForSeed = async ({ facts }: Ledger, wallet: Signer): Promise<Hex> =>
  seedFromSignature(await signForKey(wallet, unlockText(facts.chainId)));

async function openKeyring(
  ledger: Ledger,
  base: Pick<Keyring, "wallet" | "seed" | "source">,
): Promise<Keyring> {
  const holdings = await findHoldings(ledger, base);
  const identities = holdings.flatMap((holding) => (holding.kind === "unlocked" ? [holding.identity] : []));
  // Keys that match the chain were derived before, so the signature has repeated.
  return { ...base, identities, proven: base.source === "recovery" || identities.length > 0 };
}

export function unlockSteps(ledger: Ledger, wallet: Signer): { steps: Step[]; keyring(): Keyring } {
  const seed = producing("Sign the unlock message", wallet.prompts ? 1 : 0, () =>
    signForSeed(ledger, wallet),
  );
  const keyring = producing("Find your agents", 0, () =>
    openKeyring(ledger, { wallet: wallet.address, seed: seed.result(), source: "signature" }),
  );
  return { steps: [seed, keyring], keyring: keyring.result };
}

export function newRecovery({ facts }: Ledger, wallet: Address): Recovery {
  return { wallet, chainId: facts.chainId, seed: bytesToHex(systemEntropy.randomBytes(32)) };
}

export async function recoverKeyring(ledger: Ledger, wallet: Address, recovery: Recovery): Promise<Keyring> {
  if (!sameAddress(recovery.wallet, wallet)) {
    throw new Error(`This recovery file is for the wallet ${recovery.wallet}. Connect that one.`);
  }
  if (recovery.chainId !== ledger.facts.chainId) {
    throw new Error(`This recovery file is for chain ${recovery.chainId}, not ${ledger.facts.chainId}.`);
  }
  return openKeyring(ledger, { wallet, seed: recovery.seed, source: "recovery" });
}

export function withIdentity(keyring: Keyring, identity: Identity): Keyring {
  const { identities } = keyring;
  const index = identities.findIndex(({ name }) => name === identity.name);
  return {
    ...keyring,
    identities: index < 0 ? [...identities, identity] : identities.with(index, identity),
    proven: keyring.proven || identity.privateKey !== undefined,
  };
}
