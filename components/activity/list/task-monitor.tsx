import { CircleSlash } from "lucide-react";
import { Suspense } from "react";
import { loadNextPage } from "@/components/session/hooks/use-polled-pages";
import { ActionButton } from "@/components/ui/action-button";
import { useAction } from "@/components/ui/hooks/use-action";
import { lazyWithRetry } from "@/components/ui/lazy";
import { formatCount } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { PageHeader } from "@/components/ui/page-layout";
import { Loading, Skeleton } from "@/components/ui/states";
import { TASK_STATES } from "@/lib/a2a/task/events";
import type { AgentTaskCounts, TaskCounts } from "@/lib/api/monitor";
import {
  type TaskListFilter,
  useCancelTasks,
  useTaskActivity,
  useTaskCounts,
  useTaskPages,
} from "../use-tasks";
import { ActivityTable } from "./activity-table";
import { StateFilter, sumTaskCounts, useTaskFilter } from "./filters";
import { useSelectedTasks } from "./use-selected-tasks";

const TaskCharts = lazyWithRetry(async () => (await import("./task-charts")).TaskCharts);

/** The task list. Its counts, charts and selection are all fetched with the same filter as its rows. */
export function TaskMonitor({ summaries }: { summaries: AgentTaskCounts[] }) {
  const { filter, controls } = useTaskFilter(summaries);
  const tasks = useTaskPages(filter);
  const stats = useTaskCounts(filter);
  const activity = useTaskActivity(filter);
  const rows = tasks.data ?? [];
  const selection = useSelectedTasks(filter, rows);
  const { selected } = selection;
  const cancelAll = useCancelTasks();
  const cancel = useAction(() => cancelAll.mutateAsync(selected).then(selection.clear));
  const { counts, unindexed } = stats.data ?? {};
  const { queued = 0, working = 0, "input-required": needingInput = 0 } = counts ?? {};
  const anyOpen =
    rows.some(({ endedAt }) => endedAt === null) || (!filter.state && queued + working + needingInput > 0);
  const alreadyEnded = (cancelAll.variables?.length ?? 0) - (cancelAll.data ?? Infinity);

  const header = (
    <>
      {(activity.data || !activity.error) && (stats.data || !stats.error) && (
        <ActivityCharts activity={activity} stats={stats.data} state={filter.state} />
      )}
      {controls}
      <StateFilter states={TASK_STATES} state={filter.state} counts={counts ?? null} />
      <ErrorNotice error={tasks.error ?? stats.error ?? activity.error} />
      {unindexed && (
        <Notice tone="warn">
          {formatCount(unindexed, "task")} could not be searched yet, so there may be more matches. They
          appear here as the console indexes them.
        </Notice>
      )}
    </>
  );
  const status = (
    <>
      {tasks.isPending && <Loading what="the tasks" className="p-4 sm:px-6" skeleton="h-40" />}
      {tasks.data?.length === 0 && !unindexed && (
        <p className="p-10 text-center text-muted">{describeEmptyList(filter)}</p>
      )}
    </>
  );
  return (
    <>
      <PageHeader title="Tasks">
        {selected.length > 0 ? (
          <ActionButton variant="danger" icon={CircleSlash} action={cancel}>
            Cancel {formatCount(selected.length, "task")}
          </ActionButton>
        ) : (
          cancelAll.isSuccess && (
            <span role="status" className="text-[13px] text-muted">
              Cancelled {formatCount(cancelAll.data, "task")}.
              {alreadyEnded > 0 && ` ${alreadyEnded.toLocaleString("en")} had already ended.`}
            </span>
          )
        )}
      </PageHeader>
      <ErrorNotice className="mx-4 mt-3 sm:mx-6" error={cancel.error ?? selection.error} />
      <ActivityTable
        label="Tasks"
        {...{ rows, header, status }}
        selection={{ ...selection, anyOpen }}
        onEnd={() => loadNextPage(tasks)}
      />
    </>
  );
}

function describeEmptyList({ agent, search }: TaskListFilter): string {
  if (agent.length === 0) return "You are not signed in as this agent, so its tasks cannot be shown.";
  const unsearched = " A search leaves out program logs, and the originals of what a guard redacted.";
  return `No task matches these filters.${search ? unsearched : ""}`;
}

type ChartsProps = {
  activity: ReturnType<typeof useTaskActivity>;
  stats: TaskCounts | undefined;
  state: TaskListFilter["state"];
};

function ActivityCharts({ activity: { data, dataUpdatedAt }, stats, state }: ChartsProps) {
  const placeholder = (
    <>
      <Skeleton className="h-36" />
      <Skeleton className="h-36" />
    </>
  );
  return (
    <div className="grid gap-3 pb-2 md:grid-cols-2">
      <Suspense fallback={placeholder}>
        {data && stats ? (
          <TaskCharts
            tasks={data}
            total={state ? (stats.counts[state] ?? 0) : sumTaskCounts(stats.counts)}
            now={dataUpdatedAt || Date.now()}
            outlasted={stats.outlasted}
            replyWindow={stats.replyWindow}
          />
        ) : (
          placeholder
        )}
      </Suspense>
    </div>
  );
}
