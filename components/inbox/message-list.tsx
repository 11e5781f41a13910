import { type RefObject, useEffect, useEffectEvent, useMemo, useState } from "react";
import { useRevisits } from "@/components/shell/navigation";
import { VirtualList, type VirtualListHandle } from "@/components/ui/virtual-list";
import type { Outgoing } from "@/lib/client/send/outbox";
import { isStopped } from "@/lib/client/steps";
import type { Message } from "@/lib/client/sync/items";
import { Quote } from "./bubble";
import { type MessageActions, MessageRow } from "./message-row";
import { type OutgoingActions, OutgoingRow } from "./outgoing-row";
import { type OwnerChange, OwnerChangeRow } from "./owner-change";
import { UnreadSigns } from "./unread-signs";
import { useReadOnScreen } from "./use-unread";

type Row = Message | Outgoing | OwnerChange;

type Props = MessageActions &
  OutgoingActions & {
    list: RefObject<VirtualListHandle | null>;
    rows: Row[];
    byRoot: Map<string, Message>;
    thread: string | undefined;
    /** The message that the URL links to. It is scrolled into view. */
    named: Message | undefined;
    pinned: Message[];
    unread: Message[];
    onRead(messages: Message[]): void;
  };

const keyOf = ({ id }: Row): string => id;

function splitByView(rows: Row[], unread: Message[], keysInView: string[]) {
  const [isUnread, keys] = [new Set<Row>(unread), new Set(keysInView)];
  const unreadOf = (some: Row[]) => some.filter((row): row is Message => isUnread.has(row));
  const [first, last] = [
    rows.findIndex(({ id }) => keys.has(id)),
    rows.findLastIndex(({ id }) => keys.has(id)),
  ];
  return {
    above: first < 0 ? [] : unreadOf(rows.slice(0, first)),
    inView: unreadOf(rows.filter(({ id }) => keys.has(id))),
    below: last < 0 ? [] : unreadOf(rows.slice(last + 1)),
  };
}

export function MessageList({
  list,
  rows,
  byRoot,
  thread,
  named,
  pinned,
  unread,
  onRead,
  onRetry,
  onEdit,
  onDiscard,
  ...actions
}: Props) {
  function show(message: Message): void {
    if (rows.includes(message)) list.current?.show(rows.indexOf(message));
    else actions.onDetails(message);
  }
  const revisits = useRevisits();
  const search = new URLSearchParams(window.location.hash.slice(1)).get("search") ?? undefined;
  const showNamed = useEffectEvent(() => {
    const index = named ? rows.indexOf(named) : -1;
    if (index >= 0) list.current?.show(index, { part: search && "mark" });
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: clicking the same link scrolls again
  useEffect(() => showNamed(), [named?.id, revisits]);

  const [keysInView, setKeysInView] = useState<string[]>([]);
  const { above, inView, below } = useMemo(
    () => splitByView(rows, unread, keysInView),
    [rows, unread, keysInView],
  );
  useReadOnScreen(inView, onRead);

  // A stalled message's row grows to show its buttons, so scroll down to keep them visible.
  const unsent = rows
    .flatMap((row) => ("letter" in row ? [isStopped(row.progress) || Boolean(row.obstacle)] : []))
    .join();
  useEffect(() => {
    if (unsent.includes("true")) list.current?.showEnd();
  }, [unsent, list]);

  return (
    <div className="relative flex min-h-0 flex-1 flex-col">
      <VirtualList
        ref={list}
        label="Messages"
        items={rows}
        keyOf={keyOf}
        rowHeight={72}
        fromEnd
        onInView={setKeysInView}
      >
        {(row) => {
          if ("tenure" in row) return <OwnerChangeRow change={row} />;
          const { replyTo } = "letter" in row ? row.letter.links : row.envelope;
          const quote = replyTo && <Quote message={byRoot.get(replyTo)} onShow={show} />;
          return "letter" in row ? (
            <OutgoingRow outgoing={row} quote={quote} {...{ onRetry, onEdit, onDiscard }} />
          ) : (
            <MessageRow
              message={row}
              quote={quote}
              showThread={thread === undefined}
              marked={row === named}
              search={row === named ? search : undefined}
              pinned={pinned.includes(row)}
              {...actions}
            />
          );
        }}
      </VirtualList>
      <UnreadSigns
        {...{ above, below, onRead }}
        onShow={(message) => list.current?.show(rows.indexOf(message), { align: "start" })}
      />
    </div>
  );
}
