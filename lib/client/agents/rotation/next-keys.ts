import type { Address } from "viem";
import { sameAddress } from "@/lib/network/ens/names";
import { ADDR_KEY } from "@/lib/network/ens/records";
import { isNameOwner } from "@/lib/network/ens/write-records";
import type { ChainClient } from "@/lib/network/network";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Agent, Identity } from "../../agent";
import type { PinnedReader } from "../../chain/pinned-reader";
import { isImportedIdentity, mergeIdentities } from "../../identity/identities";
import { assertSeedReproducible } from "../../identity/keyring";
import { nextKeyVersion } from "../../identity/keys/key-versions";
import { findLatestSeedIdentity, nextSeedIdentity } from "../../identity/keys/seed-keys";
import { nextSeededWalletIdentity } from "../../identity/keys/signature-keys";
import { findOwnedNames } from "../../identity/owned-names";
import type { WriterAccount } from "../../records/account";

/** An imported key file can derive its account's later keys. Only a key from the seed locks it out. */
export async function canRotateToSeed(
  chain: ChainClient,
  wallet: Address,
  agent: Identity,
): Promise<boolean> {
  if (!isImportedIdentity(agent) || sameAddress(agent.address, wallet)) return false;
  return isNameOwner(chain, wallet, agent.name);
}

/** The identity that an agent rotates to. `chosen` holds those already picked for other agents. */
export async function deriveNextKeys(
  { wallet, keyring }: WriterAccount,
  reader: PinnedReader,
  { identity, signer, network }: Agent,
  chosen: Identity[],
): Promise<Identity> {
  const { name, origin, privateKey } = identity;
  const seeds = keyring?.();
  if (seeds && origin)
    return privateKey ? nextSeedIdentity(seeds, identity) : nextSeededWalletIdentity(seeds, identity);
  if (seeds && (await canRotateToSeed(network, wallet.address, identity))) {
    await assertSeedReproducible(network, wallet, seeds);
    const earlier = await findLatestSeedIdentity(seeds, name, await reader.valueHistory(name, ADDR_KEY));
    return mergeIdentities(identity, await nextSeedIdentity(seeds, earlier ?? identity));
  }
  // One wallet may sign for several names, and no two of them may ever share a key.
  const siblings =
    seeds && !privateKey ? (await findOwnedNames(network, seeds)).map((ownedName) => ownedName.name) : [];
  const published = await Promise.all(
    [name, ...siblings].map((each) => reader.valueHistory(each, RECORD_KEY.publicKey)),
  );
  const taken = [...published.flat(), ...chosen.map(({ keys }) => keys.publicKey)];
  return nextKeyVersion({ signer, name, saved: identity }, taken);
}
