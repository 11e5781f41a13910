import { type RefObject, useEffect, useEffectEvent, useMemo, useState } from "react";
import { useMarkReadInView } from "@/components/session/mail/use-unread";
import { lazyWithSkeleton } from "@/components/ui/lazy";
import { useSameUrlClickCount } from "@/components/ui/routing/navigation";
import { getPrivateSearch } from "@/components/ui/search-box";
import { getId, VirtualList, type VirtualListHandle } from "@/components/ui/virtual-list";
import type { OutboxItem } from "@/lib/client/outbox/outbox";
import type { FoldedRound } from "@/lib/client/requests/fold-rounds";
import { isStopped } from "@/lib/client/steps";
import type { InboxMessage } from "@/lib/client/sync/items";
import type { BiomeDocument } from "@/lib/protocol/biome";
import { TurnStatus } from "../turns/turn-status";
import { ReplyQuote } from "./message-bubble";
import { type MessageActions, MessageRow } from "./message-row";
import { type OutgoingActions, OutgoingRow } from "./outgoing-row";
import { type OwnerChange, OwnerChangeRow } from "./owner-change";
import { UnreadIndicators } from "./unread-indicators";

const RoundCard = lazyWithSkeleton(async () => (await import("../rounds/round-card")).RoundCard);

type Row = InboxMessage | OutboxItem | OwnerChange | FoldedRound;

const messagesOf = (row: Row): InboxMessage[] =>
  "posts" in row ? row.posts : "envelope" in row ? [row] : [];

type Props = MessageActions &
  OutgoingActions & {
    list: RefObject<VirtualListHandle | null>;
    rows: Row[];
    biome: BiomeDocument | undefined;
    byRoot: Map<string, InboxMessage>;
    thread: string | undefined;
    /** The message that the URL links to. It is scrolled into view. */
    linkedMessage: InboxMessage | undefined;
    pinned: InboxMessage[];
    unread: InboxMessage[];
    onRead(messages: InboxMessage[]): void;
  };

function splitUnreadByViewport(rows: Row[], unread: InboxMessage[], keysInView: string[]) {
  const [isUnread, keys] = [new Set(unread), new Set(keysInView)];
  const unreadOf = (candidates: Row[]) =>
    candidates.flatMap(messagesOf).filter((message) => isUnread.has(message));
  const first = rows.findIndex(({ id }) => keys.has(id));
  const last = rows.findLastIndex(({ id }) => keys.has(id));
  return {
    above: first < 0 ? [] : unreadOf(rows.slice(0, first)),
    inView: unreadOf(rows.filter(({ id }) => keys.has(id))),
    below: last < 0 ? [] : unreadOf(rows.slice(last + 1)),
  };
}

export function MessageList(props: Props) {
  const { list, rows, biome, byRoot, thread, linkedMessage, pinned, unread, onRead, ...actions } = props;
  const indexOf = (message: InboxMessage) => rows.findIndex((row) => messagesOf(row).includes(message));
  function show(message: InboxMessage): void {
    if (indexOf(message) >= 0) list.current?.scrollToRow(indexOf(message));
    else actions.onDetails(message);
  }
  const revisitCount = useSameUrlClickCount();
  const search = getPrivateSearch();
  const scrollToLinked = useEffectEvent(() => {
    const index = linkedMessage ? indexOf(linkedMessage) : -1;
    if (index >= 0) list.current?.scrollToRow(index, { part: search && "mark" });
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: clicking the same link scrolls again
  useEffect(() => scrollToLinked(), [linkedMessage?.id, revisitCount]);

  const [keysInView, setKeysInView] = useState<string[]>([]);
  const { above, inView, below } = useMemo(
    () => splitUnreadByViewport(rows, unread, keysInView),
    [rows, unread, keysInView],
  );
  useMarkReadInView(inView, onRead);

  // A stalled message's row grows to show its buttons, so scroll down to keep them visible.
  const stalledFlags = rows
    .flatMap((row) => ("letter" in row ? [isStopped(row.progress) || Boolean(row.obstacle)] : []))
    .join();
  useEffect(() => {
    if (stalledFlags.includes("true")) list.current?.scrollToEnd();
  }, [stalledFlags, list]);

  return (
    <div className="relative flex min-h-0 flex-1 flex-col">
      <VirtualList
        ref={list}
        label="Messages"
        items={rows}
        getKey={getId}
        rowHeight={72}
        fromEnd
        onInView={setKeysInView}
      >
        {(row) => {
          if ("period" in row) return <OwnerChangeRow change={row} />;
          if ("posts" in row) {
            const marked = linkedMessage !== undefined && row.posts.includes(linkedMessage);
            return (
              biome && (
                <RoundCard
                  request={row.request}
                  {...{ biome, marked }}
                  search={marked ? search : undefined}
                  {...actions}
                />
              )
            );
          }
          const { replyTo } = "letter" in row ? row.letter.links : row.envelope;
          const quote = replyTo && <ReplyQuote message={byRoot.get(replyTo)} onShow={show} />;
          return "letter" in row ? (
            <OutgoingRow outgoing={row} quote={quote} {...actions} />
          ) : (
            <>
              <MessageRow
                message={row}
                quote={quote}
                showThread={thread === undefined}
                marked={row === linkedMessage}
                search={row === linkedMessage ? search : undefined}
                pinned={pinned.includes(row)}
                {...actions}
              />
              <TurnStatus message={row} />
            </>
          );
        }}
      </VirtualList>
      <UnreadIndicators
        {...{ above, below, onRead }}
        onShow={(message) => list.current?.scrollToRow(indexOf(message), { align: "start" })}
      />
    </div>
  );
}
