import clsx from "clsx";
import { CornerDownRight, Forward, UsersRound } from "lucide-react";
import { ApprovalCard, TurnButton } from "@/components/activity/turn/turn-actions";
import { MessageFiles } from "@/components/files/message-files";
import { useMailState, useMailStore } from "@/components/session/mail/mail-context";
import { useAgent } from "@/components/session/unlocked-session";
import { Badge, type Tone } from "@/components/ui/badge";
import { AppLink, Button, ignoreRepeatClicks } from "@/components/ui/button";
import { DialogButton } from "@/components/ui/dialog";
import { formatDuration } from "@/components/ui/duration";
import { formatNameList } from "@/components/ui/name";
import { paths } from "@/components/ui/routing/paths";
import { Markdown } from "@/components/ui/text/markdown";
import { RelativeTime, useNow } from "@/components/ui/time";
import type { Turn } from "@/lib/client/activity/turn";
import type { RoundStatus } from "@/lib/client/requests/round-status";
import { type TrackedRequest, threadOf } from "@/lib/client/requests/track-requests";
import { type BiomeDocument, hasMember } from "@/lib/protocol/biome";
import { formatCancel } from "@/lib/protocol/request";
import type { MessageActions } from "../messages/message-row";
import { useConversationTurns } from "../turns/use-conversation-turns";
import { AskTeamDialog } from "./ask-team-dialog";
import { PostDetailsButton, RoundMemberRow, WaitingBadge } from "./round-member";
import { useRoundStatuses, useWaitingStates } from "./use-rounds";

const PHASES: Record<RoundStatus["phase"], [string, Tone]> = {
  collecting: ["In progress", "accent"],
  leading: ["In progress", "accent"],
  completed: ["Completed", "good"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled", "neutral"],
  expired: ["No result", "warn"],
};

type Props = Pick<MessageActions, "onDetails" | "onForward"> & {
  request: TrackedRequest;
  biome: BiomeDocument;
  marked: boolean;
  search: string | undefined;
};

/** A whole round: the question, each member's state and answer, and the result. */
export function RoundCard(props: Props) {
  const { request, biome, marked, search, onDetails } = props;
  const { message, body } = request;
  const [status] = useRoundStatuses([request], biome);
  const waitingStateOf = useWaitingStates();
  const turns = useConversationTurns();
  if (!status) return null;
  const turnOf = (name: string | undefined, asked = request) =>
    turns.of(asked.message)?.find(({ agent }) => agent === name);
  const leadTurn = turnOf(request.answerer);
  const anyTurn = leadTurn ?? turns.of(message)?.[0];
  const [label, tone] = PHASES[status.phase];
  const { from } = message.envelope;
  return (
    <article
      aria-label={`Round asked by ${from}`}
      aria-current={marked || undefined}
      className="mx-auto max-w-3xl px-4 py-2"
    >
      <div
        className={clsx(
          "divide-y overflow-hidden rounded-xl border bg-raised shadow-xs",
          marked && "ring-2 ring-accent",
        )}
      >
        <header className="group/post space-y-1.5 px-4 py-3">
          <div className="flex items-center gap-2 text-muted text-xs">
            <UsersRound aria-hidden className="size-3.5 shrink-0" />
            <span className="min-w-0 flex-1 truncate">
              {from} asked the team{body.reach && " for an outside caller"} ·{" "}
              <RelativeTime seconds={message.pointer.time} />
            </span>
            <PostDetailsButton message={message} onDetails={onDetails} />
            {anyTurn && (
              <AppLink
                href={paths.turn(anyTurn.id)}
                className="shrink-0 rounded text-accent-ink hover:underline"
              >
                Turns
              </AppLink>
            )}
            <Badge tone={tone}>{label}</Badge>
          </div>
          <div className="font-medium text-[15px]">
            <Markdown text={body.markdown} search={search} />
          </div>
          <MessageFiles text={message.text} />
        </header>
        {status.members.length > 0 && (
          <ul aria-label="Members’ answers" className="divide-y">
            {status.members.map((member) => (
              <RoundMemberRow
                key={member.request?.message.id ?? member.name}
                {...{ member, search, onDetails }}
                waiting={waitingStateOf(member.name)}
                turn={turnOf(member.name, member.request)}
                since={(member.request ?? request).message.pointer.time}
              />
            ))}
          </ul>
        )}
        {request.answer && !request.cancel ? (
          <RoundResult {...props} status={status} />
        ) : (
          <RoundProgress {...{ request, status, leadTurn }} />
        )}
      </div>
    </article>
  );
}

function RoundResult({
  request,
  biome,
  status,
  search,
  onDetails,
  onForward,
}: Props & { status: RoundStatus }) {
  const { answer, message } = request;
  const reader = useAgent(message.reader);
  if (!answer) return null;
  const absent = answer.absent ?? status.absent;
  return (
    <section
      aria-label="Result"
      className={clsx(
        "group/post space-y-2 px-4 py-3",
        answer.state === "failed" ? "bg-bad-soft/50" : "bg-accent-soft/40",
      )}
    >
      <div className="flex items-center gap-2 text-xs">
        <span className="min-w-0 flex-1 truncate text-muted">
          <span className="font-semibold text-ink">Result</span> by {answer.message.envelope.from}
        </span>
        <PostDetailsButton message={answer.message} onDetails={onDetails} />
      </div>
      <Markdown text={answer.markdown} search={search} />
      <MessageFiles text={answer.message.text} />
      <div className="flex flex-wrap items-center justify-end gap-1">
        <span className="wrap-anywhere min-w-0 flex-1 basis-40 text-muted text-xs empty:hidden max-sm:basis-full">
          {absent.length > 0 && `Absent: ${formatNameList(absent, 5)}`}
        </span>
        {reader && hasMember(biome, message.reader) && (
          <DialogButton
            size="small"
            variant="quiet"
            icon={CornerDownRight}
            dialog={(close) => (
              <AskTeamDialog askers={[reader]} biome={biome} thread={threadOf(request)} onClose={close} />
            )}
          >
            Follow up
          </DialogButton>
        )}
        <Button size="small" variant="quiet" icon={Forward} onClick={() => onForward(answer.message)}>
          Forward
        </Button>
      </div>
    </section>
  );
}

function RoundProgress({
  request,
  status: { phase, answered, members },
  leadTurn,
}: {
  leadTurn: Turn | undefined;
  request: TrackedRequest;
  status: RoundStatus;
}) {
  const { answerer: lead = "", round } = request;
  const left = 1000 * ((round?.closesAt ?? 0) + 1) - useNow(phase === "collecting");
  const leadState = useWaitingStates()(lead);
  const isOpen = phase === "collecting" || phase === "leading";
  const enough = Math.min(round?.team.quorum ?? Infinity, round?.respondents.length ?? members.length);
  const notes: Partial<Record<RoundStatus["phase"], string>> = {
    collecting: `${answered.length} of ${enough} answers. ${formatDuration(Math.max(1000, 1000 * Math.round(left / 1000)))} left, and then ${lead} writes the result.`,
    leading: `Waiting for the result from ${lead}.`,
    cancelled: "The asker cancelled this round.",
    expired: `${lead} gave no result in time.`,
  };
  return (
    <footer className="flex min-h-11 flex-wrap items-center gap-x-3 gap-y-1 bg-panel px-4 py-2 text-[13px] text-muted">
      <span className="wrap-anywhere min-w-0 flex-1 basis-48">{notes[phase]}</span>
      {phase === "leading" && <WaitingBadge state={leadState} />}
      {isOpen && <CancelRoundButton request={request} leadTurn={leadTurn} />}
      {isOpen && leadTurn && <ApprovalCard turn={leadTurn} />}
    </footer>
  );
}

/** Whoever asked can cancel, and the lead's owner can stop it. */
function CancelRoundButton({ request, leadTurn }: { request: TrackedRequest; leadTurn: Turn | undefined }) {
  const { message, body } = request;
  const asker = useAgent(message.envelope.from);
  const { outbox } = useMailStore();
  const text = formatCancel(body.requestId);
  const isSending = useMailState(({ outgoing }) => outgoing.some(({ letter }) => letter.text === text));
  if (!asker) return leadTurn && <TurnButton turn={leadTurn} />;
  const cancel = () =>
    void outbox.send(asker, { to: message.peer, biome: true, text, links: { thread: threadOf(request) } });
  return (
    <Button size="small" disabled={isSending} onClick={ignoreRepeatClicks(cancel)}>
      Cancel
    </Button>
  );
}
