import { ChainUnavailableError } from "@/lib/network/rpc/chain-unavailable-error";
import type { NameOwner, NameOwnerLookup } from "../chain/name-owners";
import { HttpError } from "../http/responses";
import { requireSession, type SessionRouteContext } from "./sessions";

export type AuthorizeContext = SessionRouteContext & {
  lookUpOwner: NameOwnerLookup;
  chainOutage: { isDown: boolean };
};

/**
 * By default the owner may be up to a second old, and in a chain outage it is the last known one. `live` reads
 * the chain now or fails, for anything that a key must not get after it has been rotated away.
 */
type Freshness = { live?: boolean };

/** Returns the name's owner if its `addr` is in `addresses`. A cached mismatch is rechecked on the chain. */
export async function findManagedOwner(
  { lookUpOwner, chainOutage }: AuthorizeContext,
  addresses: string[],
  name: string,
  { live = false }: Freshness = {},
): Promise<NameOwner | undefined> {
  const isManaged = ({ address = "" }: NameOwner) => addresses.includes(address);
  const cached = live ? undefined : await lookUpOwner(name);
  if (cached && isManaged(cached)) return cached;
  const current = await lookUpOwner(name, { fresh: true });
  if (live && chainOutage.isDown) throw new ChainUnavailableError();
  return isManaged(current) ? current : undefined;
}

/** A session may manage a name only while the name's `addr` is an address that the session signed in with. */
export async function authorize(
  call: AuthorizeContext,
  name: string,
  options?: Freshness,
): Promise<NameOwner> {
  const nameOwner = await findManagedOwner(call, await requireSession(call), name, options);
  if (!nameOwner) throw notManagedError(name);
  return nameOwner;
}

export const notManagedError = (name: string): HttpError =>
  new HttpError(401, `Sign in with the address that ${name} points to.`);
