import { MessageCircleQuestion, ShieldAlert } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { Avatar } from "@/components/ui/avatar";
import { Badge } from "@/components/ui/badge";
import { Spinner } from "@/components/ui/states";
import { RelativeTime } from "@/components/ui/time";
import type { GuardFinding } from "@/lib/a2a/task/events";
import type { TaskDetail } from "@/lib/api/monitor";
import { type AgentReply, buildTranscript, type CallerMessageEvent } from "./build-transcript";
import { MessageParts } from "./message-parts";

export function TaskTranscript({ task, events }: Pick<TaskDetail, "task" | "events">) {
  const lines = useMemo(() => buildTranscript(events), [events]);
  const inProgress = task.state === "working" && lines.findLast(({ type }) => type === "reply");
  const answerer = task.peer ?? task.agent;
  return (
    <ol aria-label="Conversation" className="space-y-5">
      {lines.map((line) =>
        line.type === "message" ? (
          <CallerRow key={line.seq} caller={task.caller} event={line} />
        ) : (
          <AgentRow key={line.seq} agent={answerer} reply={line} inProgress={line === inProgress} />
        ),
      )}
    </ol>
  );
}

type TranscriptRowProps = { from: string; at: number; about: ReactNode; children: ReactNode };

function TranscriptRow({ from, at, about, children }: TranscriptRowProps) {
  return (
    <li className="flex gap-3">
      <Avatar name={from} />
      <div className="min-w-0 flex-1 space-y-1.5">
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <span className="truncate font-medium">{from}</span>
          <RelativeTime seconds={at / 1000} className="text-muted text-xs" />
          {about}
        </div>
        {children}
      </div>
    </li>
  );
}

type CallerRowProps = { caller: string; event: CallerMessageEvent };

function CallerRow({ caller, event: { at, message, findings, filtered } }: CallerRowProps) {
  const claimedName = message.metadata?.sender_name;
  const about = typeof claimedName === "string" && <Badge>Calls itself {claimedName.slice(0, 60)}</Badge>;
  return (
    <TranscriptRow from={caller} at={at} about={about}>
      <MessageParts parts={message.parts} verbatim={findings !== undefined} />
      <GuardFindings findings={findings?.filter(({ kept }) => filtered && !kept)}>
        The guard takes these out before a runner sees the message.
      </GuardFindings>
      <GuardFindings findings={findings?.filter(({ kept }) => !filtered || kept)}>
        {FLAGGED_NOTE}
      </GuardFindings>
    </TranscriptRow>
  );
}

const FLAGGED_NOTE = "The guard flagged these, and left them in.";

function GuardFindings({ findings = [], children }: { findings?: GuardFinding[]; children: string }) {
  if (findings.length === 0) return null;
  const unique = new Map(findings.map((each) => [`${each.rule} ${each.excerpt}`, each]));
  return (
    <div className="space-y-1.5 rounded-lg bg-warn-soft px-3 py-2 text-[13px]">
      <p className="flex gap-2 font-medium text-warn">
        <ShieldAlert aria-hidden className="mt-0.5 size-4 shrink-0" />
        {children}
      </p>
      <ul aria-label="Guard findings" className="space-y-0.5 pl-6">
        {[...unique].map(([key, { rule, excerpt }]) => (
          <li key={key} className="wrap-anywhere">
            <span className="text-warn">{rule}:</span> <code className="font-mono text-xs">{excerpt}</code>
          </li>
        ))}
      </ul>
    </div>
  );
}

function AgentRow({ agent, reply, inProgress }: { agent: string; reply: AgentReply; inProgress: boolean }) {
  const { at, by, text, isQuestion, note, findings } = reply;
  if (!text && !inProgress && !findings) return null;
  const about = (
    <>
      {by === "operator" && <Badge>By hand</Badge>}
      {isQuestion && (
        <Badge tone="warn" icon={MessageCircleQuestion}>
          Question
        </Badge>
      )}
    </>
  );
  return (
    <TranscriptRow from={agent} at={at} about={about}>
      {text && <MessageParts parts={[{ text }]} />}
      <GuardFindings findings={findings?.filter(({ kept }) => !kept)}>
        The guard took these out of the reply.
      </GuardFindings>
      <GuardFindings findings={findings?.filter(({ kept }) => kept)}>{FLAGGED_NOTE}</GuardFindings>
      {inProgress && (
        <p role="status" className="wrap-anywhere flex items-center gap-2 text-[13px] text-muted">
          <Spinner className="size-3.5" />
          {note ?? "Working…"}
        </p>
      )}
    </TranscriptRow>
  );
}
