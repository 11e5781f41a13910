import type { Address } from "viem";
import { sameAddress } from "@/lib/network/ens-names";
import { ADDR } from "@/lib/network/ens-records";
import { isOwner } from "@/lib/network/ens-setters";
import type { Ledger } from "@/lib/network/network";
import { RECORD } from "@/lib/protocol/records";
import type { Agent, Identity } from "../agent";
import { findHoldings } from "../keys/holdings";
import { isImported, mergeIdentities } from "../keys/identities";
import { nextKeyVersion } from "../keys/key-versions";
import { proveSeed } from "../keys/keyring";
import { latestIdentity, nextIdentity } from "../keys/own-key";
import { nextSeededWalletIdentity } from "../keys/wallet-keys";
import type { Lookups } from "../lookups";
import type { Account } from "../records/account";

/** An imported key file can derive its account's later keys. Only a key from the seed locks it out. */
export async function mayMoveToSeed(ledger: Ledger, wallet: Address, identity: Identity): Promise<boolean> {
  return (
    isImported(identity) && !sameAddress(identity.address, wallet) && isOwner(ledger, wallet, identity.name)
  );
}

/** The identity that an agent rotates to. `chosen` holds those already picked for other agents. */
export async function nextKeys(
  { wallet, keyring }: Account,
  lookups: Lookups,
  { identity, signer, network }: Agent,
  chosen: Identity[],
): Promise<Identity> {
  const { name, origin, privateKey } = identity;
  const seeds = keyring?.();
  if (seeds && origin)
    return privateKey ? nextIdentity(seeds, identity) : nextSeededWalletIdentity(seeds, identity);
  if (seeds && (await mayMoveToSeed(network, wallet.address, identity))) {
    await proveSeed(network, wallet, seeds);
    const earlier = await latestIdentity(seeds, name, (await lookups.valuesHeld(name, ADDR)) as Address[]);
    return mergeIdentities(identity, await nextIdentity(seeds, earlier ?? identity));
  }
  // One wallet may sign for several names, and no two of them may ever share a key.
  const siblings =
    seeds && !privateKey ? (await findHoldings(network, seeds)).map((holding) => holding.name) : [];
  const published = await Promise.all(
    [name, ...siblings].map((each) => lookups.valuesHeld(each, RECORD.publicKey)),
  );
  const taken = [...published.flat(), ...chosen.map(({ keys }) => keys.publicKey)];
  return nextKeyVersion({ signer, name, saved: identity }, taken);
}
