import { ArrowLeftRight } from "lucide-react";
import { useMemo } from "react";
import { useOwnerships } from "@/components/session/mail/use-ownerships";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import type { InboxMessage } from "@/lib/client/sync/items";
import {
  type NameOwnership,
  type OwnershipPeriod,
  ownershipPeriodAt,
} from "@/lib/network/ens/ownership/periods";
import { comparePositions } from "@/lib/network/rpc/logs";

/** `sameOwner` is true when the new owner later replaces the keys that came with the name. */
export type OwnerChange = { id: string; name: string; period: OwnershipPeriod; sameOwner: boolean };

/** Inserts a row wherever a participant's name changed owner. `rows` must start with `messages`. */
export function useOwnerChangeRows<Row>(
  agent: string,
  contact: string,
  messages: InboxMessage[],
  rows: Row[],
): (Row | OwnerChange)[] {
  const { names, revision } = useMemo(() => {
    const senders = messages.map(({ envelope }) => envelope.from);
    const signers = messages.flatMap((message) => (isOwnMessage(message) ? [] : message.signer));
    return { names: [...new Set([agent, contact, ...senders])], revision: [...new Set(signers)].join() };
  }, [agent, contact, messages]);
  const ownerships = useOwnerships(messages.length > 0 ? names : [], revision).data;
  return useMemo(() => {
    const changes = names.flatMap((name) => {
      const ownership = ownerships?.get(name);
      // For a biome member, changes of owner before its first post are ignored.
      const first = messages.find(({ envelope }) => [agent, contact, envelope.from].includes(name));
      return ownership && first ? findOwnerChanges(first, name, ownership, messages) : [];
    });
    if (changes.length === 0) return rows;
    const merged: (Row | OwnerChange)[] = [...rows];
    for (const change of changes.sort((a, b) => comparePositions(b.period.from, a.period.from))) {
      const { from } = change.period;
      const before = messages.findLastIndex(({ pointer }) => comparePositions(pointer, from) < 0);
      merged.splice(before + 1, 0, change);
    }
    return merged;
  }, [agent, contact, names, ownerships, messages, rows]);
}

/** Consecutive changes with no message between them are merged into one. */
function findOwnerChanges(
  first: InboxMessage,
  name: string,
  ownership: NameOwnership,
  messages: InboxMessage[],
): OwnerChange[] {
  const later = messages.slice(messages.indexOf(first));
  const periods = [
    ...later.map(({ pointer }) => ownershipPeriodAt(ownership, pointer)),
    ...ownership.periods.slice(-1),
  ];
  return periods.flatMap((period, index) => {
    const previous = periods[index - 1] ?? period;
    if (previous.party === period.party) return [];
    const { block, index: at } = period.from;
    return { id: `owner ${name} ${block}.${at}`, name, period, sameOwner: previous.owner === period.owner };
  });
}

export function OwnerChangeRow({ change: { name, period, sameOwner } }: { change: OwnerChange }) {
  const { owner } = period;
  return (
    <div role="note" className="mx-auto flex max-w-3xl items-center gap-3 px-4 py-3 text-warn text-xs">
      <span className="h-px min-w-3 flex-1 bg-current opacity-30" />
      <p className="wrap-anywhere text-center">
        <ArrowLeftRight aria-hidden className="mr-1.5 inline size-3.5 align-[-3px]" />
        <span className="font-medium">
          {sameOwner ? `The new owner of ${name} replaced its keys.` : `${name} changed hands.`}
        </span>{" "}
        <span title={owner} className="whitespace-nowrap">
          Now owned by {owner.slice(0, 6)}…{owner.slice(-4)}
        </span>
      </p>
      <span className="h-px min-w-3 flex-1 bg-current opacity-30" />
    </div>
  );
}
