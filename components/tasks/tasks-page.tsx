"use client";

import { CircleSlash, ListChecks } from "lucide-react";
import Link from "next/link";
import { lazy, Suspense, useState } from "react";
import { Loaded } from "@/components/chain/loaded";
import { curlLine } from "@/components/endpoint/commands";
import { useDesk } from "@/components/keys/desk";
import { loadMore, useLivePages } from "@/components/keys/use-live-pages";
import { PageBody, PageHeader } from "@/components/shell/page";
import { paths } from "@/components/shell/paths";
import { Button, buttonClass } from "@/components/ui/button";
import { Snippet } from "@/components/ui/copy";
import { counted } from "@/components/ui/name";
import { ErrorNotice } from "@/components/ui/notice";
import { EmptyState, Skeleton } from "@/components/ui/states";
import { VirtualList } from "@/components/ui/virtual-list";
import { endpointPath } from "@/lib/a2a/model/endpoint";
import type { AgentStanding, TaskSummary } from "@/lib/a2a/model/monitor";
import { hostedDemoAgents } from "@/lib/network/descriptor";
import { useFiltering } from "./filters";
import { HeadingRow, TaskRow } from "./task-row";
import { type Filter, useActivity, useCancelAll, useStandings } from "./use-tasks";

const Charts = lazy(() => import("./charts"));

const idOf = ({ id }: TaskSummary): string => id;

export function TasksPage() {
  const standings = useStandings({ live: true });
  if (standings.data?.some(({ callers }) => callers.length > 0))
    return <Monitor standings={standings.data} />;
  return (
    <>
      <PageHeader title="Tasks" />
      {standings.data ? (
        <NoTasks />
      ) : (
        <PageBody>
          <Loaded query={standings} what="the tasks">
            {() => null}
          </Loaded>
        </PageBody>
      )}
    </>
  );
}

function NoTasks() {
  const { url, descriptor, keyring } = useDesk();
  const [demo] = hostedDemoAgents(descriptor);
  const action = (
    <>
      {demo && <Snippet what="command" text={curlLine(url + endpointPath(demo))} />}
      <Link
        href={paths.agent(keyring.identities[0]?.name ?? "", "a2a")}
        className={buttonClass({ look: "primary" })}
      >
        Set up an endpoint
      </Link>
    </>
  );
  return (
    <EmptyState icon={ListChecks} title="No tasks yet" action={action}>
      Any A2A client can give your agents work, and it shows here as it happens.
      {demo && ` To try it, run this line, which asks ${demo}.`}
    </EmptyState>
  );
}

function Monitor({ standings }: { standings: AgentStanding[] }) {
  const { filter, chosen, controls } = useFiltering(standings);
  const tasks = useLivePages<TaskSummary>("/api/tasks", filter);
  const cancel = useCancelAll();
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const rows = tasks.data ?? [];
  const open = rows.filter(({ endedAt }) => endedAt === null).map(idOf);
  // Only what is in the list counts, so a change of filter cannot leave a hidden task selected.
  const selected = open.filter((id) => ticked.has(id));
  const tick = (ids: string[], checked: boolean) => {
    const changed = new Set(ids);
    setTicked(new Set(checked ? [...selected, ...ids] : selected.filter((id) => !changed.has(id))));
  };

  const lead = (
    <>
      <div className="space-y-3 px-4 pt-4 pb-3 sm:px-6">
        <ActivityCharts
          filter={filter}
          replyWindow={Math.min(
            ...(chosen.length > 0 ? chosen : standings).map(({ replyWindow }) => replyWindow),
          )}
        />
        {controls}
        <ErrorNotice error={cancel.error ?? tasks.error} />
      </div>
      <HeadingRow
        checked={open.length > 0 && selected.length === open.length}
        disabled={open.length === 0}
        onChange={(checked) => tick(open, checked)}
      />
      {tasks.data?.length === 0 && (
        <p className="p-10 text-center text-muted">No task matches these filters.</p>
      )}
    </>
  );
  return (
    <>
      <PageHeader title="Tasks">
        {selected.length > 0 && (
          <Button
            look="danger"
            icon={CircleSlash}
            disabled={cancel.isPending}
            onClick={() => cancel.mutate(selected)}
          >
            Cancel {counted(selected.length, "task")}
          </Button>
        )}
      </PageHeader>
      <VirtualList
        label="Tasks"
        items={rows}
        keyOf={idOf}
        rowHeight={44}
        lead={lead}
        onEnd={() => loadMore(tasks)}
      >
        {(task) => (
          <TaskRow
            task={task}
            checked={task.endedAt === null && ticked.has(task.id)}
            onChange={(checked) => tick([task.id], checked)}
          />
        )}
      </VirtualList>
    </>
  );
}

function ActivityCharts({ filter, replyWindow }: { filter: Filter; replyWindow: number }) {
  const { data, dataUpdatedAt } = useActivity(filter);
  const waiting = (
    <>
      <Skeleton className="h-36" />
      <Skeleton className="h-36" />
    </>
  );
  return (
    <div className="grid gap-3 pb-2 md:grid-cols-2">
      <Suspense fallback={waiting}>
        {data ? <Charts tasks={data} now={dataUpdatedAt || Date.now()} replyWindow={replyWindow} /> : waiting}
      </Suspense>
    </div>
  );
}
