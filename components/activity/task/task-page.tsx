import { CircleSlash, RotateCw } from "lucide-react";
import { useParams, useRouter } from "next/navigation";
import { useMemo, useState } from "react";
import { CallPeerForm } from "@/components/peers/call-peer-form";
import { useAgent } from "@/components/session/unlocked-session";
import { ActionButton } from "@/components/ui/action-button";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { PageBody, PageHeader, Section } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { paths } from "@/components/ui/routing/paths";
import { hasEnded, isSettled, type StoredTaskEvent } from "@/lib/a2a/task/events";
import { isAttachment } from "@/lib/a2a/task/message";
import { restoreOriginal, withReleasedOriginals } from "@/lib/a2a/task/originals";
import { buildTaskView } from "@/lib/a2a/task/view";
import type { TaskDetail } from "@/lib/api/monitor";
import type { Turn } from "@/lib/client/activity/turn";
import { StateBadge } from "../state-badge";
import { BackLink } from "../turn/turn-page";
import { TurnTree } from "../turn/turn-tree";
import { useFilterQueryString, useTask, useTaskAction } from "../use-tasks";
import { useRelatedTurns } from "../use-turns";
import { TaskAnswerForm } from "./answer-form";
import { GuardPanel } from "./guard-panel";
import { MessageParts } from "./message-parts";
import { TaskMetadata } from "./task-metadata";
import { TaskTimeline } from "./task-timeline";
import { TaskTranscript } from "./task-transcript";

export function TaskPage() {
  const id = String(useParams().id);
  const query = useTask(id);
  const router = useRouter();
  const filters = useFilterQueryString();
  const taskAction = useTaskAction(id);
  const { task, own } = query.data ?? {};
  const cancel = useAction(() => taskAction.mutateAsync({ action: "cancel" }));
  const retry = useAction(async () => {
    const next = await taskAction.mutateAsync({ action: "retry" });
    router.push(paths.task(next.id) + filters);
  });
  return (
    <>
      <PageHeader title={task?.preview || "Task"} icon={<BackLink href={paths.tasks} label="All tasks" />}>
        {task && <StateBadge state={task.state} />}
        {task && !hasEnded(task.state) && (
          <ActionButton icon={CircleSlash} action={cancel}>
            Cancel
          </ActionButton>
        )}
        {task && hasEnded(task.state) && own && (
          <ActionButton
            icon={RotateCw}
            title="Run it again, as a new task"
            disabled={retry.succeeded}
            action={retry}
          >
            Retry
          </ActionButton>
        )}
      </PageHeader>
      <ErrorNotice className="mx-4 mt-3 sm:mx-6" error={taskAction.error ?? (query.data && query.error)} />
      <PageBody>
        <QueryView query={query} what="the task">
          {(detail) => <TaskBody key={id} detail={detail} />}
        </QueryView>
      </PageBody>
    </>
  );
}

/** A plain turn adds nothing to its task's own timeline. */
const hasMoreToShow = ({ tokens, anima, detail }: Turn): boolean =>
  Boolean(tokens || anima || detail?.spans.length);

function TaskBody({ detail }: { detail: TaskDetail }) {
  const { task, events, own, runnerOnline } = detail;
  const outbound = task.direction === "outbound";
  const agent = useAgent(task.agent);
  const filters = useFilterQueryString();
  const turns = useRelatedTurns(task.id).data ?? [];
  const [showsOriginal, setShowsOriginal] = useState(false);
  const { shown, view, guard } = useMemo(() => {
    const sent = withReleasedOriginals(events);
    const shown = showsOriginal ? events.map(restoreOriginal) : sent;
    return { shown, view: buildTaskView(shown), guard: buildTaskView(sent).guard };
  }, [events, showsOriginal]);
  const { state, status, artifacts } = view;
  const lastTurn = events.findLast(
    ({ type }) => type === "message" || type === "started" || type === "requeued",
  );
  const overdue = state === "failed" && lastTurn?.type !== "started";
  return (
    <div className="grid gap-8 xl:grid-cols-[minmax(0,1fr)_16rem]">
      <div className="min-w-0 space-y-6">
        <TaskTimeline events={events} running={!hasEnded(state)} />
        <GuardPanel {...{ detail, showsOriginal }} report={guard} onShowOriginal={setShowsOriginal} />
        <TaskTranscript task={task} events={shown} />
        {hasEnded(state) && status.note && (
          <Notice tone={state === "completed" ? "neutral" : "warn"}>
            <span dir="auto" className="block whitespace-pre-wrap">
              {status.note}
            </span>
          </Notice>
        )}
        {state === "working" && !outbound && !runnerOnline && (
          <Notice tone="warn">
            Its runner has gone offline. If the runner was killed, this task will fail when the runner
            restarts, or at its deadline.
          </Notice>
        )}
        {state === "input-required" && !outbound && (
          <Notice>It is the caller’s turn. Its next message continues this task.</Notice>
        )}
        {artifacts.length > 0 && (
          <Section title="Artifacts">
            {artifacts.map(({ artifactId, name, parts }) =>
              parts.length === 1 && parts[0]?.filename === name && isAttachment(parts[0] ?? {}) ? (
                <MessageParts key={artifactId} parts={parts} />
              ) : (
                <div key={artifactId} className="space-y-2 rounded-xl border p-3.5">
                  <h3 className="wrap-anywhere font-medium text-[13px] text-muted">{name || artifactId}</h3>
                  <MessageParts parts={parts} />
                </div>
              ),
            )}
          </Section>
        )}
        {turns.some(hasMoreToShow) && <TurnTree id={task.id} turns={turns} />}
        <ProgramLog events={events} />
        {outbound && isSettled(state) && (
          <CallPeerForm
            agent={task.agent}
            to={{ continues: task.id }}
            query={filters}
            label={hasEnded(state) ? "Go on with this conversation" : "Your answer"}
          />
        )}
        {own && agent && !outbound && (
          <TaskAnswerForm
            agent={task.agent}
            id={task.id}
            identity={agent.identity}
            open={state === "queued" || overdue}
            overdue={overdue}
          />
        )}
      </div>
      <TaskMetadata detail={detail} />
    </div>
  );
}

function ProgramLog({ events }: { events: StoredTaskEvent[] }) {
  const text = events.flatMap((event) => (event.type === "log" && event.text) || []).join("\n");
  if (!text) return null;
  return (
    <Section title="Log" description="The program’s standard error. The caller does not get it.">
      {/* `flex-col-reverse` keeps the log scrolled to the bottom as lines are added. */}
      <div
        role="log"
        aria-label="Program log"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable region must be focusable
        tabIndex={0}
        className="flex max-h-80 flex-col-reverse overflow-auto rounded-xl border bg-panel"
      >
        <pre className="wrap-anywhere whitespace-pre-wrap p-3.5 font-mono text-xs leading-relaxed">
          {text}
        </pre>
      </div>
    </Section>
  );
}
