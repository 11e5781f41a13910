import type { ReactNode } from "react";
import { formatDuration } from "@/components/ui/duration";
import { formatCount } from "@/components/ui/name";
import { formatExactTime } from "@/components/ui/time";
import { MAX_CHARTED_TASKS, type TaskActivity, type TaskCounts } from "@/lib/api/monitor";
import {
  binByArrival,
  binByDuration,
  countInBin,
  TASK_OUTCOMES,
  type TaskBin,
  type TaskOutcome,
} from "./bins";

const OUTCOME_STYLES: Record<TaskOutcome, [label: string, colour: string]> = {
  completed: ["Completed", "bg-accent"],
  failed: ["Failed", "bg-bad"],
  canceled: ["Cancelled", "bg-muted"],
  rejected: ["Rejected", "bg-warn"],
  unfinished: ["Unfinished", "bg-line-strong"],
};

type Props = Pick<TaskCounts, "outlasted" | "replyWindow"> & {
  tasks: TaskActivity[];
  /** The number of tasks that match the filter. `tasks` holds only the newest of them. */
  total: number;
  now: number;
};

export function TaskCharts({ tasks, total, now, outlasted, replyWindow }: Props) {
  const windowMs = replyWindow === null ? undefined : 1000 * replyWindow;
  const [arrivals, durations] = [binByArrival(tasks, now), binByDuration(tasks, windowMs)];
  const span = formatDuration((arrivals.at(-1)?.to ?? 0) - (arrivals[0]?.from ?? 0));
  const offsetOf = (index: number) => `${(100 * index) / durations.length}%`;
  const windowIndex =
    windowMs === undefined ? -Infinity : durations.findIndex(({ from }) => from === windowMs);
  const hasTick = (index: number) =>
    index === windowIndex || (index % 3 === 0 && index > 0 && Math.abs(index - windowIndex) > 2);
  const ticks = durations.flatMap(({ from }, index) => (hasTick(index) ? { from, index } : []));
  const isSample = tasks.length === MAX_CHARTED_TASKS && total > MAX_CHARTED_TASKS;
  const shown = `${isSample ? "The newest " : ""}${formatCount(tasks.length, "task")}`;
  return (
    <>
      <BarChart
        title="Tasks over time"
        aside={<Legend bins={arrivals} />}
        summary={`${shown}, over the last ${span}`}
        bins={arrivals}
        nameOf={({ from }) => `From ${formatExactTime(from / 1000)}`}
      >
        <span className="absolute top-full left-0 mt-1">{span} ago</span>
        {isSample && (
          <span className="absolute top-full left-1/2 mt-1 -translate-x-1/2 whitespace-nowrap">
            The newest {MAX_CHARTED_TASKS.toLocaleString("en")} of {total.toLocaleString("en")}
          </span>
        )}
        <span className="absolute top-full right-0 mt-1">now</span>
      </BarChart>
      <BarChart
        title="Durations"
        aside={`${outlasted.toLocaleString("en")} outlasted the reply window`}
        summary={`${shown}, by how long those that have ended took`}
        bins={durations}
        nameOf={({ from, to }) =>
          `${formatDuration(from)} ${to === Infinity ? "or more" : `to ${formatDuration(to)}`}`
        }
      >
        {windowIndex >= 0 && (
          <span
            className="absolute inset-y-0 border-warn border-l border-dashed"
            style={{ left: offsetOf(windowIndex) }}
          />
        )}
        {ticks.map(({ from, index }) => (
          <span
            key={from}
            className={`absolute top-full mt-1 -translate-x-1/2 whitespace-nowrap ${index === windowIndex ? "text-warn" : ""}`}
            style={{ left: offsetOf(index) }}
          >
            {formatDuration(from)} {index === windowIndex && "window"}
          </span>
        ))}
      </BarChart>
    </>
  );
}

const outcomesIn = (bins: TaskBin[]): TaskOutcome[] =>
  TASK_OUTCOMES.filter((outcome) => bins.some((bin) => bin[outcome] > 0));

const describeCounts = (bin: TaskBin): string =>
  outcomesIn([bin])
    .map((outcome) => `${bin[outcome]} ${OUTCOME_STYLES[outcome][0].toLowerCase()}`)
    .join(", ");

function Legend({ bins }: { bins: TaskBin[] }) {
  return outcomesIn(bins).map((outcome) => (
    <span key={outcome} className="flex items-center gap-1">
      <span aria-hidden className={`size-2 rounded-xs ${OUTCOME_STYLES[outcome][1]}`} />
      {OUTCOME_STYLES[outcome][0]}
    </span>
  ));
}

type ChartProps = {
  title: string;
  aside: ReactNode;
  summary: string;
  bins: TaskBin[];
  nameOf(bin: TaskBin): string;
  /** Labels, placed over the plot. */
  children: ReactNode;
};

function BarChart({ title, aside, summary, bins, nameOf, children }: ChartProps) {
  const maxCount = Math.max(1, ...bins.map(countInBin));
  return (
    <figure className="flex h-36 flex-col rounded-xl border px-3.5 pt-3 pb-7 text-muted text-xs">
      <figcaption className="mb-3 flex flex-wrap items-center gap-x-2.5 whitespace-nowrap">
        <span className="flex-1 font-medium text-[13px] text-ink">{title}</span>
        {aside}
      </figcaption>
      <div role="img" aria-label={summary} className="relative flex flex-1 border-b">
        {bins.map((bin) => (
          <div
            key={bin.from}
            title={`${nameOf(bin)}: ${describeCounts(bin) || "none"}`}
            className="flex flex-1 flex-col-reverse gap-px px-px hover:bg-panel"
          >
            {outcomesIn([bin]).map((outcome) => (
              <div
                key={outcome}
                className={`min-h-0.5 last:rounded-t-xs ${OUTCOME_STYLES[outcome][1]}`}
                style={{ height: `${(100 * bin[outcome]) / maxCount}%` }}
              />
            ))}
          </div>
        ))}
        {children}
      </div>
    </figure>
  );
}
