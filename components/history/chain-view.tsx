import { useEffect, useMemo, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { useEventListener } from "@/components/ui/hooks/use-listeners";
import { useSearchParam } from "@/components/ui/hooks/use-search-param";
import { formatCount, NameWithAvatar } from "@/components/ui/name";
import { VirtualList, type VirtualListHandle } from "@/components/ui/virtual-list";
import type { WalkResult } from "@/lib/client/history/walk";
import { type LinkCardData, layOutLinkCards, listSenders } from "./cards";
import { LinkCard, UnlinkedMessages } from "./link-card";

const keyOf = ({ link }: LinkCardData): string => link.root;

/** Shows one sender's history chain at a time, as cards that the arrow keys step through. */
export function HistoryChainView({ walk }: { walk: WalkResult }) {
  const senders = useMemo(() => listSenders(walk), [walk]);
  const [senderParam, setSenderParam] = useSearchParam("by", { replace: true });
  const sender = senders.includes(senderParam) ? senderParam : senders[0];
  const cards = useMemo(() => layOutLinkCards(walk, sender), [walk, sender]);
  const unlisted = walk.transcript.filter((entry) => entry.unlisted && entry.from === sender);
  const requestedEntry = unlisted.find(({ rootHash }) => rootHash === walk.message);
  const [root, setRoot] = useState(requestedEntry ? undefined : walk.start);
  // -1 selects the box of messages that no link lists.
  const selectedIndex = Math.max(
    requestedEntry ? -1 : 0,
    cards.findIndex(({ link }) => link.root === root),
  );
  const selectedEntry = selectedIndex < 0 ? requestedEntry : undefined;
  const list = useRef<VirtualListHandle>(null);

  useEventListener(window, "keydown", (event: KeyboardEvent) => {
    const { key, target, defaultPrevented, altKey, ctrlKey, metaKey } = event;
    const isInOtherControl =
      target instanceof Element && target.closest("input, textarea, select, [role=dialog], [role=menu]");
    if (isInOtherControl || defaultPrevented || altKey || ctrlKey || metaKey) return;
    const next = {
      ArrowDown: selectedIndex + 1,
      ArrowRight: selectedIndex + 1,
      ArrowUp: selectedIndex - 1,
      ArrowLeft: selectedIndex - 1,
      Home: 0,
      End: cards.length - 1,
    }[key];
    const card = next === undefined ? undefined : cards[next];
    if (!card) return;
    event.preventDefault();
    setRoot(card.link.root);
  });

  useEffect(() => {
    if (selectedIndex >= 0) list.current?.scrollToRow(selectedIndex);
  }, [selectedIndex]);

  return (
    <>
      <div className="flex shrink-0 items-center gap-1 overflow-x-auto border-b px-3 py-1.5 sm:px-5">
        {senders.map((each) => (
          <Button
            key={each ?? ""}
            variant="quiet"
            size="small"
            aria-pressed={each === sender}
            className={each === sender ? "bg-wash text-ink!" : undefined}
            onClick={() => setSenderParam(each)}
          >
            {each ? <NameWithAvatar name={each} /> : "Unknown sender"}
          </Button>
        ))}
        <p role="status" className="ml-auto shrink-0 pl-3 text-muted text-xs tabular-nums">
          {selectedIndex < 0 || cards.length === 0
            ? formatCount(cards.length, "link")
            : `Link ${(selectedIndex + 1).toLocaleString("en")} of ${cards.length.toLocaleString("en")}`}
          {cards.length > 1 && (
            <span className="pointer-coarse:hidden max-sm:hidden"> · step with ↑ and ↓</span>
          )}
        </p>
      </div>
      <VirtualList
        key={sender}
        ref={list}
        label="Links"
        items={cards}
        getKey={keyOf}
        rowHeight={100}
        header={<UnlinkedMessages entries={unlisted} selected={selectedEntry} />}
      >
        {(card, index) => (
          <LinkCard card={card} selected={index === selectedIndex} onSelect={() => setRoot(card.link.root)} />
        )}
      </VirtualList>
    </>
  );
}
