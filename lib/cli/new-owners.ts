import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import type { InboxMessage } from "@/lib/client/sync/items";
import { ownershipPeriodAt } from "@/lib/network/ens/ownership/periods";
import { readOwnerships } from "@/lib/network/ens/ownership/read-ownership";
import type { Network } from "@/lib/network/network";

/**
 * Maps each of `wanted` to its sender's new owner, if the name was transferred since its previous message in
 * `all`. Ownership is read only when the signer changed too, so most inboxes need no request.
 */
export async function findNewOwners(
  network: Network,
  { all, wanted }: { all: InboxMessage[]; wanted: Set<InboxMessage> },
  onError: (error: unknown) => void,
): Promise<Map<InboxMessage, string>> {
  const latest = new Map<string, InboxMessage>();
  const changes: { previous: InboxMessage; message: InboxMessage }[] = [];
  for (const message of all) {
    const previous = latest.get(message.envelope.from);
    if (previous && previous.signer !== message.signer && wanted.has(message))
      changes.push({ previous, message });
    latest.set(message.envelope.from, message);
  }
  const found = new Map<InboxMessage, string>();
  if (changes.length === 0) return found;
  const names = changes.map(({ message }) => message.envelope.from);
  const ownerships = await getPinnedReader(network)
    .then((reader) => readOwnerships(reader, names, onError))
    .catch(onError);
  for (const { previous, message } of changes) {
    const ownership = ownerships?.get(message.envelope.from);
    const now = ownership && ownershipPeriodAt(ownership, message.pointer);
    if (now && ownershipPeriodAt(ownership, previous.pointer).party !== now.party)
      found.set(message, now.owner);
  }
  return found;
}
