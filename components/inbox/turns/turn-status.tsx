import { CircleAlert, CircleDashed, CircleSlash, Hand, SkipForward } from "lucide-react";
import type { ReactNode } from "react";
import { ApprovalCard, TurnButton } from "@/components/activity/turn/turn-actions";
import { useAgentSummaries } from "@/components/session/hooks/use-agent-summaries";
import { useSession } from "@/components/session/unlocked-session";
import { ButtonLink } from "@/components/ui/button";
import { paths } from "@/components/ui/routing/paths";
import { Spinner } from "@/components/ui/states";
import { isOpenState, type Turn, type TurnState } from "@/lib/client/activity/turn";
import { isOwnMessage } from "@/lib/client/conversations/conversations";
import type { InboxMessage } from "@/lib/client/sync/items";
import { TOUCH_TARGET_CLASS } from "../messages/message-bubble";
import { useConversationTurns } from "./use-conversation-turns";

const ICON_CLASS = "size-3.5 shrink-0";

const STYLES: Record<Exclude<TurnState, "completed">, [words: string, icon: ReactNode]> = {
  queued: ["will answer", <CircleDashed key="" aria-hidden className={ICON_CLASS} />],
  working: ["is thinking", <Spinner key="" className={`${ICON_CLASS} text-accent-ink`} />],
  "needs-approval": ["is waiting for you", <Hand key="" aria-hidden className={`${ICON_CLASS} text-warn`} />],
  failed: ["failed", <CircleAlert key="" aria-hidden className={`${ICON_CLASS} text-bad`} />],
  canceled: ["was stopped", <CircleSlash key="" aria-hidden className={ICON_CLASS} />],
  skipped: ["did not answer", <SkipForward key="" aria-hidden className={ICON_CLASS} />],
};

const LINE_CLASS = `flex flex-wrap items-center gap-x-2 gap-y-1 text-[13px] text-muted ${TOUCH_TARGET_CLASS}`;

/** What the user's own agents are doing about a message. */
export function TurnStatus({ message }: { message: InboxMessage }) {
  const { of, below, last } = useConversationTurns();
  const isReplyOf = ({ agent }: Turn) => message.envelope.from === agent;
  const shown = below(message).filter((turn) => !(turn.state === "skipped" && isReplyOf(turn)));
  return (
    <div className="mx-auto max-w-3xl space-y-2 px-4 py-1 empty:hidden">
      {shown.map((turn) => (
        <TurnLine key={turn.id} turn={turn} hasReply={isReplyOf(turn)} />
      ))}
      {message === last && of(message)?.length === 0 && !message.biome && !message.envelope.replyTo && (
        <NoRunnerLine message={message} />
      )}
    </div>
  );
}

/** With `hasReply`, the reason of a failure is in the conversation already. */
function TurnLine({ turn, hasReply }: { turn: Turn; hasReply: boolean }) {
  const { id, agent, state, text, note, error } = turn;
  if (state === "completed") return null;
  const [words, icon] = STYLES[state];
  const more = isOpenState(state) ? state !== "needs-approval" && note : !hasReply && error;
  return (
    <section aria-label={`Turn of ${agent}`} className="space-y-1.5">
      {isOpenState(state) && text && <TextSoFar text={text} />}
      <ApprovalCard turn={turn} />
      <div className={LINE_CLASS}>
        <span className="flex min-w-0 items-start gap-1.5 *:first:mt-0.75">
          {icon}
          <span className="wrap-anywhere min-w-0">
            {agent} {words}
            {more ? `. ${more}` : isOpenState(state) ? "…" : "."}
          </span>
        </span>
        <TurnButton turn={turn} />
        <ButtonLink href={paths.turn(id)} size="small" variant="quiet">
          Show the turn
        </ButtonLink>
      </div>
    </section>
  );
}

function TextSoFar({ text }: { text: string }) {
  return (
    <p
      dir="auto"
      className="wrap-anywhere w-fit max-w-[88%] whitespace-pre-wrap rounded-2xl border border-line-strong border-dashed px-3.5 py-2 text-muted"
    >
      {text.trim()}
    </p>
  );
}

/** An agent that has never had a runner is answered by hand, so it gets this line only for the user's own messages. */
function NoRunnerLine({ message }: { message: InboxMessage }) {
  const name = message.envelope.to;
  const isOwn = useSession().agentNames.includes(name);
  const summary = useAgentSummaries().data?.find(({ agent }) => agent === name);
  if (!isOwn || !summary || (summary.runnerOnline && !summary.paused)) return null;
  if (!isOwnMessage(message) && !summary.offlineSince && !summary.paused) return null;
  return (
    <p className={LINE_CLASS}>
      <span className="wrap-anywhere min-w-0">
        {summary.paused ? `${name} is paused, so this waits.` : `${name} has no runner online.`}
      </span>
      <ButtonLink href={paths.agent(name)} size="small" variant="quiet">
        {summary.paused ? "Open the agent" : "Run it"}
      </ButtonLink>
    </p>
  );
}
