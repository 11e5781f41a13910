import { Check, CircleDashed, Clock, Info, type LucideIcon, UserMinus, X } from "lucide-react";
import { StateBadge } from "@/components/activity/state-badge";
import { ApprovalCard } from "@/components/activity/turn/turn-actions";
import { MessageFiles } from "@/components/files/message-files";
import { Avatar } from "@/components/ui/avatar";
import { Badge, type Tone } from "@/components/ui/badge";
import { IconButton } from "@/components/ui/button";
import { formatDuration } from "@/components/ui/duration";
import { Spinner } from "@/components/ui/states";
import { Markdown } from "@/components/ui/text/markdown";
import type { Turn } from "@/lib/client/activity/turn";
import type { RoundMember, RoundMemberState } from "@/lib/client/requests/round-status";
import type { InboxMessage } from "@/lib/client/sync/items";
import type { WaitingState } from "./use-rounds";

const STATES: Record<Exclude<RoundMemberState, "waiting">, [string, Tone, LucideIcon]> = {
  answered: ["Answered", "good", Check],
  failed: ["Failed", "bad", X],
  late: ["Late", "warn", Clock],
  absent: ["Absent", "neutral", CircleDashed],
  removed: ["Removed", "neutral", UserMinus],
};

export function WaitingBadge({ state }: { state: WaitingState }) {
  if (state === "Offline" || state === "Paused")
    return (
      <Badge tone="warn" icon={CircleDashed}>
        {state}
      </Badge>
    );
  return (
    <span className="inline-flex h-5 shrink-0 items-center gap-1.5 font-medium text-accent-ink text-xs">
      <Spinner className="size-3" />
      {state}
    </span>
  );
}

type Props = {
  member: RoundMember;
  waiting: WaitingState;
  /** Set for one of the user's own agents. */
  turn?: Turn;
  /** When the round began, in Unix seconds. */
  since: number;
  search?: string;
  onDetails(message: InboxMessage): void;
};

export function RoundMemberRow({
  member: { name, state, answer, request },
  waiting,
  turn,
  since,
  search,
  onDetails,
}: Props) {
  const [label, tone, icon] = state === "waiting" ? [] : STATES[state];
  return (
    <li aria-label={name} className="group/post flex gap-2.5 px-4 py-2.5">
      <Avatar name={name} size="small" />
      <div className="min-w-0 flex-1 space-y-1">
        <div className="flex h-5 items-center gap-2">
          <span className="min-w-0 flex-1 truncate font-medium text-[13px]">{name}</span>
          {answer && (
            <>
              <PostDetailsButton message={answer.message} onDetails={onDetails} />
              <span className="shrink-0 text-muted text-xs tabular-nums">
                {formatDuration(1000 * Math.max(1, answer.message.pointer.time - since))}
              </span>
            </>
          )}
          {label ? (
            <Badge tone={tone} icon={icon}>
              {label}
            </Badge>
          ) : turn?.approval ? (
            <StateBadge state={turn.state} />
          ) : (
            <WaitingBadge state={waiting} />
          )}
        </div>
        {request && (
          <p dir="auto" className="wrap-anywhere line-clamp-3 border-l-2 pl-2 text-[13px] text-muted">
            {request.message.envelope.from} asked: {request.body.markdown.slice(0, 1000)}
          </p>
        )}
        {!answer && turn?.text && (
          <p dir="auto" className="wrap-anywhere whitespace-pre-wrap text-muted">
            {turn.text.trim()}
          </p>
        )}
        {turn && <ApprovalCard turn={turn} />}
        {answer && <Markdown text={answer.markdown} search={search} />}
        {answer && <MessageFiles text={answer.message.text} />}
        {state === "late" && <p className="text-muted text-xs">This came too late for the result.</p>}
      </div>
    </li>
  );
}

export function PostDetailsButton({
  message,
  onDetails,
}: Pick<Props, "onDetails"> & { message: InboxMessage }) {
  return (
    <IconButton
      size="small"
      icon={Info}
      label={`Details of the post by ${message.envelope.from}`}
      className="pointer-fine:opacity-0 focus:opacity-100 group-hover/post:opacity-100"
      onClick={() => onDetails(message)}
    />
  );
}
