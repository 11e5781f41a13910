import type { Address } from "viem";
import { sameAddress } from "@/lib/network/ens/names";
import { allIdentityAddresses, allIdentityKeys, type Identity } from "../agent";

/** Whether the key is the identity's, now or from before a rotation. */
export const identityHasKey = (identity: Identity, publicKey: string | undefined): boolean =>
  allIdentityKeys(identity).some((keys) => keys.publicKey === publicKey);

export const identityHasAddress = (identity: Identity, address: Address | undefined): boolean =>
  allIdentityAddresses(identity).some((own) => sameAddress(own, address));

/** Whether the agent has its own account, with a private key that was not derived from a seed. */
export const isImportedIdentity = ({ origin, privateKey }: Identity): boolean =>
  !origin && privateKey !== undefined;

/** Merges a name's identities, keeping all keys. `next` is current unless `held` has retired its key. */
export function mergeIdentities(held: Identity | undefined, next: Identity): Identity {
  if (!held) return next;
  const isNextRetired = held.formerKeys.some(({ publicKey }) => publicKey === next.keys.publicKey);
  const [newer, older] = isNextRetired ? [held, next] : [next, held];
  const keys = new Map(
    [...allIdentityKeys(newer), ...allIdentityKeys(older)].map((pair) => [pair.publicKey, pair]),
  );
  const addresses = new Set([...allIdentityAddresses(newer), ...allIdentityAddresses(older)]);
  return { ...newer, formerKeys: [...keys.values()].slice(1), formerAddresses: [...addresses].slice(1) };
}
