import { Ban, Clock, ShieldCheck } from "lucide-react";
import { useMemo } from "react";
import { useActingAs } from "@/components/session/acting-as";
import { useMailState, useMailStore } from "@/components/session/mail/mail-context";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { CopyableHash } from "@/components/ui/copy";
import { EmptyState } from "@/components/ui/states";
import { RelativeTime } from "@/components/ui/time";
import { getId, VirtualList } from "@/components/ui/virtual-list";
import type { PendingItem, RefusedItem } from "@/lib/client/sync/items";
import { pointerId } from "@/lib/network/inbox/pointers";
import { comparePositions } from "@/lib/network/rpc/logs";
import { PaneHeader } from "./pane-header";

type QuarantinedItem = RefusedItem | PendingItem;

/** The items that failed verification or could not be verified yet, newest first. */
export function useQuarantinedItems(): QuarantinedItem[] {
  const items = useMailState((mail) => mail.items);
  const name = useActingAs()?.identity.name;
  return useMemo(() => {
    const quarantined = items
      .filter((item): item is QuarantinedItem => item.state !== "verified")
      .filter(({ reader }) => !name || reader === name);
    // Deduplicate, because several of the user's agents may read the same biome.
    const unique = new Map(quarantined.map((item) => [pointerId(item.pointer), item]));
    return [...unique.values()].sort((a, b) => comparePositions(b.pointer, a.pointer));
  }, [items, name]);
}

export function QuarantinePane() {
  const items = useQuarantinedItems();
  const { retryPending } = useMailStore();
  return (
    <>
      <PaneHeader>
        <div className="min-w-0 flex-1 leading-tight">
          <h2 className="font-semibold">Quarantine</h2>
          <p className="truncate text-muted text-xs">
            Refused items are never opened. Pending ones are tried again.
          </p>
        </div>
        {items.some(({ state }) => state === "pending") && (
          <Button size="small" onClick={retryPending}>
            Try again now
          </Button>
        )}
      </PaneHeader>
      {items.length === 0 ? (
        <EmptyState icon={ShieldCheck} title="Nothing is held back">
          Anything that fails a check, or cannot be checked yet, is listed here with the reason.
        </EmptyState>
      ) : (
        <VirtualList label="Quarantined items" items={items} getKey={getId} rowHeight={84}>
          {(item) => <QuarantinedRow item={item} />}
        </VirtualList>
      )}
    </>
  );
}

function QuarantinedRow({ item: { state, detail, reader, biome, pointer } }: { item: QuarantinedItem }) {
  return (
    <div className="mx-4 space-y-1 border-b py-3">
      <div className="flex items-start gap-2.5">
        {state === "refused" ? (
          <Badge tone="bad" icon={Ban}>
            Refused
          </Badge>
        ) : (
          <Badge tone="warn" icon={Clock}>
            Pending
          </Badge>
        )}
        <p className="wrap-anywhere flex-1">{detail}</p>
        <RelativeTime seconds={pointer.time} className="shrink-0 text-muted text-xs" />
      </div>
      <p className="flex flex-wrap items-center gap-x-4 text-muted text-xs">
        <span>For {biome ?? reader}</span>
        <span>
          From <CopyableHash value={pointer.appender} what="sending address" />
        </span>
        <span>
          Root <CopyableHash value={pointer.root} what="root" />
        </span>
      </p>
    </div>
  );
}
