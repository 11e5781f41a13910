import { type RefObject, useEffect, useEffectEvent } from "react";
import { VirtualList, type VirtualListHandle } from "@/components/ui/virtual-list";
import type { Outgoing } from "@/lib/client/send/outbox";
import { isStopped } from "@/lib/client/steps";
import type { Message } from "@/lib/client/sync/items";
import { Quote } from "./bubble";
import { type MessageActions, MessageRow } from "./message-row";
import { type OutgoingActions, OutgoingRow } from "./outgoing-row";
import { type OwnerChange, OwnerChangeRow } from "./owner-change";

type Row = Message | Outgoing | OwnerChange;

type Props = MessageActions &
  OutgoingActions & {
    list: RefObject<VirtualListHandle | null>;
    rows: Row[];
    byRoot: Map<string, Message>;
    thread: string | undefined;
    /** The message that the URL names, which is brought into view. */
    named: Message | undefined;
    pinned: Message[];
  };

const keyOf = ({ id }: Row): string => id;

export function MessageList({
  list,
  rows,
  byRoot,
  thread,
  named,
  pinned,
  onRetry,
  onEdit,
  onDiscard,
  ...actions
}: Props) {
  function show(message: Message): void {
    if (rows.includes(message)) list.current?.show(rows.indexOf(message));
    else actions.onDetails(message);
  }
  const showNamed = useEffectEvent((message: Message) => rows.includes(message) && show(message));
  useEffect(() => {
    if (named) showNamed(named);
  }, [named]);
  // A row that has stopped grows, and what it asks of the user would be out of sight.
  const unsent = rows
    .flatMap((row) => ("letter" in row ? [isStopped(row.progress) || Boolean(row.obstacle)] : []))
    .join();
  useEffect(() => {
    if (unsent.includes("true")) list.current?.showEnd();
  }, [unsent, list]);

  return (
    <VirtualList ref={list} label="Messages" items={rows} keyOf={keyOf} rowHeight={72} fromEnd>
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
            pinned={pinned.includes(row)}
            {...actions}
          />
        );
      }}
    </VirtualList>
  );
}
