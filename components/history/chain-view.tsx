import { useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { counted, Name } from "@/components/ui/name";
import { useSearchParam } from "@/components/ui/use-search-param";
import { VirtualList, type VirtualListHandle } from "@/components/ui/virtual-list";
import type { Walk } from "@/lib/client/history/walk";
import { type Card, cardsOf, sendersOf } from "./cards";
import { LinkCard } from "./link-card";
import { Unlinked } from "./unlinked";

const keyOf = ({ link }: Card): string => link.root;

/** Shows one sender's history chain at a time, as cards that the arrow keys step through. */
export function ChainView({ walk }: { walk: Walk }) {
  const senders = useMemo(() => sendersOf(walk), [walk]);
  const [by, setBy] = useSearchParam("by", { replace: true });
  const sender = senders.includes(by) ? by : senders[0];
  const cards = useMemo(() => cardsOf(walk, sender), [walk, sender]);
  const unlisted = walk.transcript.filter((entry) => entry.unlisted && entry.from === sender);
  const asked = unlisted.find(({ rootHash }) => rootHash === walk.message);
  const [root, setRoot] = useState(asked ? undefined : walk.start);
  // -1 selects the box of messages that no link lists.
  const at = Math.max(
    asked ? -1 : 0,
    cards.findIndex(({ link }) => link.root === root),
  );
  const list = useRef<VirtualListHandle>(null);

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const { key, target, defaultPrevented, altKey, ctrlKey, metaKey } = event;
    const elsewhere =
      target instanceof Element && target.closest("input, textarea, select, [role=dialog], [role=menu]");
    if (elsewhere || defaultPrevented || altKey || ctrlKey || metaKey) return;
    const next = {
      ArrowDown: at + 1,
      ArrowRight: at + 1,
      ArrowUp: at - 1,
      ArrowLeft: at - 1,
      Home: 0,
      End: cards.length - 1,
    }[key];
    const card = next === undefined ? undefined : cards[next];
    if (!card) return;
    event.preventDefault();
    setRoot(card.link.root);
  });
  useEffect(() => {
    window.addEventListener("keydown", onKeyDown);
    return () => window.removeEventListener("keydown", onKeyDown);
  }, []);
  useEffect(() => {
    if (at >= 0) list.current?.show(at);
  }, [at]);

  return (
    <>
      <div className="flex shrink-0 items-center gap-1 overflow-x-auto border-b px-3 py-1.5 sm:px-5">
        {senders.map((each) => (
          <Button
            key={each ?? ""}
            look="quiet"
            size="small"
            aria-pressed={each === sender}
            className={each === sender ? "bg-wash text-ink!" : undefined}
            onClick={() => setBy(each)}
          >
            {each ? <Name name={each} /> : "Unknown sender"}
          </Button>
        ))}
        <p role="status" className="ml-auto shrink-0 pl-3 text-muted text-xs tabular-nums">
          {at < 0 || cards.length === 0
            ? counted(cards.length, "link")
            : `Link ${(at + 1).toLocaleString("en")} of ${cards.length.toLocaleString("en")}`}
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
        keyOf={keyOf}
        rowHeight={100}
        lead={<Unlinked entries={unlisted} chosen={at < 0 ? asked : undefined} />}
      >
        {(card, index) => (
          <LinkCard card={card} chosen={index === at} onChoose={() => setRoot(card.link.root)} />
        )}
      </VirtualList>
    </>
  );
}
