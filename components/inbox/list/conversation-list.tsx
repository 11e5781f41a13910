import clsx from "clsx";
import { CircleAlert, MessagesSquare } from "lucide-react";
import { useMemo } from "react";
import { useActingAs } from "@/components/session/acting-as";
import {
  IncompleteListNotice,
  LoadFailedState,
  useMailLoadFailure,
} from "@/components/session/mail/load-failure";
import { useDirectConversations, useMailLoading, useMailState } from "@/components/session/mail/mail-context";
import { useIsMessageRequest } from "@/components/session/mail/use-consent";
import { useFindTransferredName } from "@/components/session/mail/use-ownerships";
import { useUnread } from "@/components/session/mail/use-unread";
import { Avatar } from "@/components/ui/avatar";
import { Badge, UnreadCount } from "@/components/ui/badge";
import { AppLink } from "@/components/ui/button";
import { Link } from "@/components/ui/routing/link";
import { paths, useNameParam } from "@/components/ui/routing/paths";
import { EmptyState, Loading, Skeleton } from "@/components/ui/states";
import { formatPreview } from "@/components/ui/text/body";
import { RelativeTime } from "@/components/ui/time";
import { VirtualList } from "@/components/ui/virtual-list";
import { type Conversation, isOwnMessage } from "@/lib/client/conversations/conversations";
import { isStopped } from "@/lib/client/steps";

type Row = {
  agent: string;
  peer: string;
  text: string;
  time: number;
  own: boolean;
  stuck?: boolean;
  request?: boolean;
  newOwner?: boolean;
  conversation?: Conversation;
};

/** Caps the requests in the list, so that strangers cannot push real conversations out of view. */
const MAX_REQUESTS = 3;
const HEADING = "flex justify-between px-4.5 pt-3 pb-1 font-medium text-muted text-xs";

const keyOf = ({ agent, peer }: Pick<Row, "agent" | "peer">): string => `${agent} ${peer}`;

/** Includes conversations that have only an unsent message, or the user could not reach its text. */
function useRows(): Row[] {
  const conversations = useDirectConversations();
  const outgoing = useMailState((mail) => mail.outgoing);
  const actingAs = useActingAs()?.identity.name;
  const isRequest = useIsMessageRequest();
  const findTransferredName = useFindTransferredName();
  return useMemo(() => {
    const rows = new Map<string, Row>();
    for (const conversation of conversations) {
      const { agent, peer, last } = conversation;
      const request = isRequest(conversation);
      const newOwner = request && findTransferredName(conversation) !== undefined;
      const latest = { text: last.text, time: last.pointer.time, own: isOwnMessage(last) };
      rows.set(keyOf(conversation), { agent, peer, conversation, request, newOwner, ...latest });
    }
    for (const { from: agent, letter: message, createdAt: time, progress } of outgoing) {
      if (message.biome || (actingAs && agent !== actingAs)) continue;
      const row = { agent, peer: message.to, text: message.text, time, own: true, request: false };
      const before = rows.get(keyOf(row));
      rows.set(keyOf(row), { ...before, ...row, stuck: before?.stuck || isStopped(progress) });
    }
    return [...rows.values()].sort((a, b) => b.time - a.time);
  }, [conversations, outgoing, actingAs, isRequest, findTransferredName]);
}

/** Two of the user's agents each have their conversation. The side that needs the user most stands for both. */
function listPairsOnce(rows: Row[], rank: (row: Row) => number): Row[] {
  const byKey = new Map(rows.map((row) => [keyOf(row), row]));
  return rows.filter((row) => {
    const other = byKey.get(keyOf({ agent: row.peer, peer: row.agent }));
    return !other || (rank(row) - rank(other) || other.agent.localeCompare(row.agent)) >= 0;
  });
}

export function ConversationList() {
  const loading = useMailLoading();
  const unread = useUnread();
  const activeKey = keyOf({ agent: useNameParam("agent") ?? "", peer: useNameParam("peer") ?? "" });
  const rows = listPairsOnce(useRows(), (row) => {
    const [first] = row.conversation?.messages ?? [];
    const reasons = [
      row.stuck,
      unread.inConversation(row.conversation).length > 0,
      keyOf(row) === activeKey,
      !first || isOwnMessage(first),
    ];
    return reasons.reduce<number>((rank, holds) => 2 * rank + (holds ? 1 : 0), 0);
  });
  const actingAs = useActingAs();
  const showAgent = actingAs === undefined;
  const failure = useMailLoadFailure(actingAs);

  if (rows.length === 0 && failure) return <LoadFailedState what="Conversations" failure={failure} />;
  if (rows.length === 0 && loading) return <ListSkeleton />;
  if (rows.length === 0) {
    return (
      <EmptyState icon={MessagesSquare} title="No conversations yet">
        Messages that you send and receive are listed here.
      </EmptyState>
    );
  }
  const renderRow = (row: Row) => (
    <ConversationRow
      row={row}
      showAgent={showAgent}
      active={[keyOf(row), keyOf({ agent: row.peer, peer: row.agent })].includes(activeKey)}
      unread={unread.inConversation(row.conversation).length}
    />
  );
  const requests = rows.filter(({ request }) => request);
  const known = rows.filter(({ request }) => !request);
  const header = requests.length > 0 && (
    <div>
      <h2 className={HEADING}>
        Requests
        <Link href={paths.requests} className="text-accent-ink hover:underline">
          {requests.length > MAX_REQUESTS ? `Review all ${requests.length.toLocaleString("en")}` : "Review"}
        </Link>
      </h2>
      <ul aria-label="Requests">
        {requests.slice(0, MAX_REQUESTS).map((row) => (
          <li key={keyOf(row)}>{renderRow(row)}</li>
        ))}
      </ul>
      {known.length > 0 && <h2 className={HEADING}>Conversations</h2>}
    </div>
  );
  return (
    <>
      <IncompleteListNotice failure={failure} className="mx-3 mt-3" />
      <VirtualList<Row> label="Conversations" items={known} getKey={keyOf} rowHeight={62} header={header}>
        {renderRow}
      </VirtualList>
    </>
  );
}

type ConversationRowProps = { row: Row; active: boolean; unread: number; showAgent: boolean };

function ConversationRow({ row, active, unread, showAgent }: ConversationRowProps) {
  const { agent, peer, text, time, own, stuck, newOwner } = row;
  const preview = useMemo(() => formatPreview(text), [text]);
  return (
    <AppLink
      href={paths.conversation(agent, peer)}
      aria-current={active ? "page" : undefined}
      className={clsx(
        "mx-2 mb-0.5 flex items-center gap-3 rounded-xl p-2.5 -outline-offset-2",
        active ? "bg-wash" : "hover:bg-wash/60",
      )}
    >
      <Avatar name={peer} />
      <span className="min-w-0 flex-1">
        <span className="flex items-baseline gap-2">
          <span className={clsx("flex-1 truncate", unread > 0 ? "font-semibold" : "font-medium")}>
            {peer}{" "}
          </span>
          <RelativeTime seconds={time} className="shrink-0 text-muted text-xs" />
        </span>
        {showAgent && <span className="block truncate text-muted text-xs"> with {agent}</span>}
        <span className="flex items-center gap-2">
          {newOwner && <Badge tone="warn">New owner</Badge>}
          <span className={clsx("flex-1 truncate text-[13px]", unread === 0 && "text-muted")}>
            {own && "You: "}
            {preview}{" "}
          </span>
          {stuck && <CircleAlert aria-label="Not sent" className="size-4 shrink-0 text-bad" />}
          <UnreadCount count={unread} />
        </span>
      </span>
    </AppLink>
  );
}

function ListSkeleton() {
  return (
    <Loading what="conversations" className="flex-1 space-y-6 p-4.5">
      {["w-28", "w-36", "w-24"].map((width) => (
        <div key={width} className="flex items-center gap-3">
          <Skeleton className="size-8 rounded-full!" />
          <div className="flex-1 space-y-2">
            <Skeleton className={`h-3 ${width}`} />
            <Skeleton className="h-3 w-4/5" />
          </div>
        </div>
      ))}
    </Loading>
  );
}
