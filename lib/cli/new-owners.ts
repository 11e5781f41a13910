import { lookUp } from "@/lib/client/chain-reader";
import type { Message } from "@/lib/client/sync/items";
import type { Network } from "@/lib/network/network";
import { readOwnerships } from "@/lib/network/ownership/read";
import { tenureAt } from "@/lib/network/ownership/tenures";

/**
 * Maps each of `wanted` to its sender's new owner, if the name was transferred since its previous message in
 * `all`. Ownership is read only when the signer changed too, so most inboxes need no request.
 */
export async function findNewOwners(
  network: Network,
  { all, wanted }: { all: Message[]; wanted: Set<Message> },
  onError: (error: unknown) => void,
): Promise<Map<Message, string>> {
  const latest = new Map<string, Message>();
  const changes: { previous: Message; message: Message }[] = [];
  for (const message of all) {
    const previous = latest.get(message.envelope.from);
    if (previous && previous.signer !== message.signer && wanted.has(message))
      changes.push({ previous, message });
    latest.set(message.envelope.from, message);
  }
  const found = new Map<Message, string>();
  if (changes.length === 0) return found;
  const names = changes.map(({ message }) => message.envelope.from);
  const ownerships = await lookUp(network)
    .then((lookups) => readOwnerships(lookups, names, onError))
    .catch(onError);
  for (const { previous, message } of changes) {
    const ownership = ownerships?.get(message.envelope.from);
    const now = ownership && tenureAt(ownership, message.pointer);
    if (now && tenureAt(ownership, previous.pointer).party !== now.party) found.set(message, now.owner);
  }
  return found;
}
