import { CircleSlash } from "lucide-react";
import { lazy, Suspense } from "react";
import { loadMore, useLivePages } from "@/components/keys/use-live-pages";
import { PageHeader } from "@/components/shell/page";
import { ActionButton } from "@/components/ui/action-button";
import { counted } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { Loading, Skeleton } from "@/components/ui/states";
import { useAction } from "@/components/ui/use-action";
import { VirtualList } from "@/components/ui/virtual-list";
import type { AgentStanding, TaskCounts, TaskSummary } from "@/lib/a2a/model/monitor";
import { StateFilter, totalOf, useFiltering } from "./filters";
import { HeadingRow, TaskRow } from "./task-row";
import { useSelection } from "./use-selection";
import { type Filter, useActivity, useCancelAll, useCounts } from "./use-tasks";

const Charts = lazy(() => import("./charts"));

const idOf = ({ id }: TaskSummary): string => id;

/** The task list. Its counts, charts and selection are all fetched with the same filter as its rows. */
export function Monitor({ standings }: { standings: AgentStanding[] }) {
  const { filter, controls } = useFiltering(standings);
  const tasks = useLivePages<TaskSummary>("/api/tasks", filter);
  const numbers = useCounts(filter);
  const activity = useActivity(filter);
  const rows = tasks.data ?? [];
  const selection = useSelection(filter, rows);
  const { selected } = selection;
  const cancelAll = useCancelAll();
  const cancel = useAction(() => cancelAll.mutateAsync(selected).then(selection.clear));
  const { counts, unindexed } = numbers.data ?? {};
  const { queued = 0, working = 0, "input-required": asking = 0 } = counts ?? {};
  const anyOpen =
    rows.some(({ endedAt }) => endedAt === null) || (!filter.state && queued + working + asking > 0);
  const ended = (cancelAll.variables?.length ?? 0) - (cancelAll.data ?? Infinity);

  const lead = (
    <>
      <div className="space-y-3 px-4 pt-4 pb-3 sm:px-6">
        {(activity.data || !activity.error) && (numbers.data || !numbers.error) && (
          <ActivityCharts activity={activity} numbers={numbers.data} state={filter.state} />
        )}
        {controls}
        <StateFilter state={filter.state} counts={counts} />
        <ErrorNotice error={tasks.error ?? numbers.error ?? activity.error} />
        {unindexed && (
          <Notice tone="warn">
            {counted(unindexed, "task")} could not be searched yet, so there may be more matches. They appear
            here as the console indexes them.
          </Notice>
        )}
      </div>
      <HeadingRow checked={selection.all} disabled={!anyOpen} onChange={selection.tickAll} />
      {tasks.isPending && (
        <Loading what="the tasks" className="p-4 sm:px-6">
          <Skeleton className="h-40" />
        </Loading>
      )}
      {tasks.data?.length === 0 && !unindexed && (
        <p className="p-10 text-center text-muted">{whyNone(filter)}</p>
      )}
    </>
  );
  return (
    <>
      <PageHeader title="Tasks">
        {selected.length > 0 ? (
          <ActionButton look="danger" icon={CircleSlash} action={cancel}>
            Cancel {counted(selected.length, "task")}
          </ActionButton>
        ) : (
          cancelAll.isSuccess && (
            <span role="status" className="text-[13px] text-muted">
              Cancelled {counted(cancelAll.data, "task")}.
              {ended > 0 && ` ${ended.toLocaleString("en")} had already ended.`}
            </span>
          )
        )}
      </PageHeader>
      <ErrorNotice className="mx-4 mt-3 sm:mx-6" error={cancel.error ?? selection.error} />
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
            checked={selection.has(task.id)}
            onChange={(checked) => selection.tick(task.id, checked)}
          />
        )}
      </VirtualList>
    </>
  );
}

function whyNone({ agent, search }: Filter): string {
  if (agent.length === 0) return "You are not signed in as this agent, so its tasks cannot be shown.";
  const unsearched = " A search leaves out program logs, and the originals of what a guard redacted.";
  return `No task matches these filters.${search ? unsearched : ""}`;
}

type ChartsProps = {
  activity: ReturnType<typeof useActivity>;
  numbers: TaskCounts | undefined;
  state: Filter["state"];
};

function ActivityCharts({ activity: { data, dataUpdatedAt }, numbers, state }: ChartsProps) {
  const waiting = (
    <>
      <Skeleton className="h-36" />
      <Skeleton className="h-36" />
    </>
  );
  return (
    <div className="grid gap-3 pb-2 md:grid-cols-2">
      <Suspense fallback={waiting}>
        {data && numbers ? (
          <Charts
            tasks={data}
            total={state ? (numbers.counts[state] ?? 0) : totalOf(numbers.counts)}
            now={dataUpdatedAt || Date.now()}
            outlasted={numbers.outlasted}
            replyWindow={numbers.replyWindow}
          />
        ) : (
          waiting
        )}
      </Suspense>
    </div>
  );
}
