import { ArrowLeftRight } from "lucide-react";
import { useMemo } from "react";
import { isOwn } from "@/lib/client/conversations";
import type { Message } from "@/lib/client/sync/items";
import { comparePositions } from "@/lib/network/logs";
import { type Ownership, type Tenure, tenureAt } from "@/lib/network/ownership/tenures";
import { useOwners } from "./use-owners";

/** `sameOwner` is true when the new owner later replaces the keys that came with the name. */
export type OwnerChange = { id: string; name: string; tenure: Tenure; sameOwner: boolean };

/** Inserts a row wherever a participant's name changed owner. `rows` must start with `messages`. */
export function useOwnerChangeRows<Row>(
  agent: string,
  peer: string,
  messages: Message[],
  rows: Row[],
): (Row | OwnerChange)[] {
  const { names, revision } = useMemo(
    () => ({
      names: [...new Set([agent, peer, ...messages.map(({ envelope }) => envelope.from)])],
      revision: [...new Set(messages.flatMap((message) => (isOwn(message) ? [] : message.signer)))].join(),
    }),
    [agent, peer, messages],
  );
  const owners = useOwners(messages.length > 0 ? names : [], revision).data;
  return useMemo(() => {
    const changes = names.flatMap((name) => {
      const ownership = owners?.get(name);
      // For a biome member, changes of owner before its first post are ignored.
      const first = messages.find(({ envelope }) => [agent, peer, envelope.from].includes(name));
      return ownership && first ? changesSince(first, name, ownership, messages) : [];
    });
    if (changes.length === 0) return rows;
    const marked: (Row | OwnerChange)[] = [...rows];
    for (const change of changes.sort((a, b) => comparePositions(b.tenure.from, a.tenure.from))) {
      const before = messages.findLastIndex(
        ({ pointer }) => comparePositions(pointer, change.tenure.from) < 0,
      );
      marked.splice(before + 1, 0, change);
    }
    return marked;
  }, [agent, peer, names, owners, messages, rows]);
}

/** Consecutive changes with no message between them are merged into one. */
function changesSince(
  first: Message,
  name: string,
  ownership: Ownership,
  messages: Message[],
): OwnerChange[] {
  const later = messages.slice(messages.indexOf(first));
  const seen = [...later.map(({ pointer }) => tenureAt(ownership, pointer)), ...ownership.tenures.slice(-1)];
  return seen.flatMap((tenure, index) => {
    const previous = seen[index - 1] ?? tenure;
    if (previous.party === tenure.party) return [];
    const { block, index: at } = tenure.from;
    return { id: `owner ${name} ${block}.${at}`, name, tenure, sameOwner: previous.owner === tenure.owner };
  });
}

export function OwnerChangeRow({ change: { name, tenure, sameOwner } }: { change: OwnerChange }) {
  const { owner } = tenure;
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
