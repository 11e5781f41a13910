import { MessageCircleQuestion, ShieldAlert } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { Avatar } from "@/components/ui/avatar";
import { Badge } from "@/components/ui/badge";
import { Spinner } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import type { Finding } from "@/lib/a2a/model/events";
import type { TaskDetail } from "@/lib/a2a/model/monitor";
import { Parts } from "./parts";
import { type Reply, type Said, transcriptOf } from "./transcript";

export function Conversation({ task, events }: Pick<TaskDetail, "task" | "events">) {
  const lines = useMemo(() => transcriptOf(events), [events]);
  const underWay = task.state === "working" && lines.findLast(({ type }) => type === "reply");
  return (
    <ol aria-label="Conversation" className="space-y-5">
      {lines.map((line) =>
        line.type === "message" ? (
          <CallerLine key={line.seq} caller={task.caller} said={line} />
        ) : (
          <AgentLine
            key={line.seq}
            agent={task.peer ?? task.agent}
            reply={line}
            underWay={line === underWay}
          />
        ),
      )}
    </ol>
  );
}

function Line({
  from,
  at,
  about,
  children,
}: {
  from: string;
  at: number;
  about: ReactNode;
  children: ReactNode;
}) {
  return (
    <li className="flex gap-3">
      <Avatar name={from} />
      <div className="min-w-0 flex-1 space-y-1.5">
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <span className="truncate font-medium">{from}</span>
          <Time seconds={at / 1000} className="text-muted text-xs" />
          {about}
        </div>
        {children}
      </div>
    </li>
  );
}

function CallerLine({ caller, said: { at, message, findings, filtered } }: { caller: string; said: Said }) {
  const claimed = message.metadata?.sender_name;
  const about = typeof claimed === "string" && <Badge>Calls itself {claimed.slice(0, 60)}</Badge>;
  return (
    <Line from={caller} at={at} about={about}>
      <Parts parts={message.parts} verbatim={findings !== undefined} />
      <Findings findings={findings?.filter(({ kept }) => filtered && !kept)}>
        The guard takes these out before a runner sees the message.
      </Findings>
      <Findings findings={findings?.filter(({ kept }) => !filtered || kept)}>{FLAGGED}</Findings>
    </Line>
  );
}

const FLAGGED = "The guard flagged these, and left them in.";

function Findings({ findings = [], children }: { findings?: Finding[]; children: string }) {
  if (findings.length === 0) return null;
  return (
    <div className="space-y-1.5 rounded-lg bg-warn-soft px-3 py-2 text-[13px]">
      <p className="flex gap-2 font-medium text-warn">
        <ShieldAlert aria-hidden className="mt-0.5 size-4 shrink-0" />
        {children}
      </p>
      <ul aria-label="Guard findings" className="space-y-0.5 pl-6">
        {[...new Map(findings.map((each) => [`${each.rule} ${each.excerpt}`, each]))].map(
          ([key, { rule, excerpt }]) => (
            <li key={key} className="wrap-anywhere">
              <span className="text-warn">{rule}:</span> <code className="font-mono text-xs">{excerpt}</code>
            </li>
          ),
        )}
      </ul>
    </div>
  );
}

function AgentLine({ agent, reply, underWay }: { agent: string; reply: Reply; underWay: boolean }) {
  const { at, by, text, asks, note, findings } = reply;
  if (!text && !underWay && !findings) return null;
  const about = (
    <>
      {by === "operator" && <Badge>By hand</Badge>}
      {asks && (
        <Badge tone="warn" icon={MessageCircleQuestion}>
          Question
        </Badge>
      )}
    </>
  );
  return (
    <Line from={agent} at={at} about={about}>
      {text && <Parts parts={[{ text }]} />}
      <Findings findings={findings?.filter(({ kept }) => !kept)}>
        The guard took these out of the reply.
      </Findings>
      <Findings findings={findings?.filter(({ kept }) => kept)}>{FLAGGED}</Findings>
      {underWay && (
        <p role="status" className="wrap-anywhere flex items-center gap-2 text-[13px] text-muted">
          <Spinner className="size-3.5" />
          {note ?? "Working…"}
        </p>
      )}
    </Line>
  );
}
