import type { ReactNode } from "react";
import { formatDuration } from "@/components/ui/duration";
import { counted } from "@/components/ui/name";
import { exactTime } from "@/components/ui/time";
import { type Activity, CHARTED_TASKS, type TaskCounts } from "@/lib/a2a/model/monitor";
import { type Bin, byDuration, OUTCOMES, type Outcome, overTime, totalOf } from "./bins";

const LOOKS: Record<Outcome, [label: string, colour: string]> = {
  completed: ["Completed", "bg-accent"],
  failed: ["Failed", "bg-bad"],
  canceled: ["Cancelled", "bg-muted"],
  rejected: ["Rejected", "bg-warn"],
  unfinished: ["Unfinished", "bg-line-strong"],
};

type Props = Pick<TaskCounts, "outlasted" | "replyWindow"> & {
  tasks: Activity[];
  /** The number of tasks that match the filter. `tasks` holds only the newest of them. */
  total: number;
  now: number;
};

export default function Charts({ tasks, total, now, outlasted, replyWindow }: Props) {
  const windowMs = replyWindow === null ? undefined : 1000 * replyWindow;
  const [slots, durations] = [overTime(tasks, now), byDuration(tasks, windowMs)];
  const span = formatDuration((slots.at(-1)?.to ?? 0) - (slots[0]?.from ?? 0));
  const place = (index: number) => `${(100 * index) / durations.length}%`;
  const mark = windowMs === undefined ? -Infinity : durations.findIndex(({ from }) => from === windowMs);
  const isSample = tasks.length === CHARTED_TASKS && total > CHARTED_TASKS;
  const shown = `${isSample ? "The newest " : ""}${counted(tasks.length, "task")}`;
  return (
    <>
      <Chart
        title="Tasks over time"
        aside={<Legend bins={slots} />}
        summary={`${shown}, over the last ${span}`}
        bins={slots}
        nameOf={({ from }) => `From ${exactTime(from / 1000)}`}
      >
        <span className="absolute top-full left-0 mt-1">{span} ago</span>
        {isSample && (
          <span className="absolute top-full left-1/2 mt-1 -translate-x-1/2 whitespace-nowrap">
            The newest {CHARTED_TASKS.toLocaleString("en")} of {total.toLocaleString("en")}
          </span>
        )}
        <span className="absolute top-full right-0 mt-1">now</span>
      </Chart>
      <Chart
        title="Durations"
        aside={`${outlasted.toLocaleString("en")} outlasted the reply window`}
        summary={`${shown}, by how long those that have ended took`}
        bins={durations}
        nameOf={({ from, to }) =>
          `${formatDuration(from)} ${to === Infinity ? "or more" : `to ${formatDuration(to)}`}`
        }
      >
        {mark >= 0 && (
          <span
            className="absolute inset-y-0 border-warn border-l border-dashed"
            style={{ left: place(mark) }}
          />
        )}
        {durations.map(
          ({ from }, index) =>
            (index === mark || (index % 3 === 0 && index > 0 && Math.abs(index - mark) > 2)) && (
              <span
                key={from}
                className={`absolute top-full mt-1 -translate-x-1/2 whitespace-nowrap ${index === mark ? "text-warn" : ""}`}
                style={{ left: place(index) }}
              >
                {formatDuration(from)} {index === mark && "window"}
              </span>
            ),
        )}
      </Chart>
    </>
  );
}

const outcomesIn = (bins: Bin[]): Outcome[] =>
  OUTCOMES.filter((outcome) => bins.some((bin) => bin[outcome] > 0));

function Legend({ bins }: { bins: Bin[] }) {
  return outcomesIn(bins).map((outcome) => (
    <span key={outcome} className="flex items-center gap-1">
      <span aria-hidden className={`size-2 rounded-xs ${LOOKS[outcome][1]}`} />
      {LOOKS[outcome][0]}
    </span>
  ));
}

type ChartProps = {
  title: string;
  aside: ReactNode;
  summary: string;
  bins: Bin[];
  nameOf(bin: Bin): string;
  /** Labels, placed over the plot. */
  children: ReactNode;
};

function Chart({ title, aside, summary, bins, nameOf, children }: ChartProps) {
  const most = Math.max(1, ...bins.map(totalOf));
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
            title={`${nameOf(bin)}: ${
              outcomesIn([bin])
                .map((outcome) => `${bin[outcome]} ${LOOKS[outcome][0].toLowerCase()}`)
                .join(", ") || "none"
            }`}
            className="flex flex-1 flex-col-reverse gap-px px-px hover:bg-panel"
          >
            {outcomesIn([bin]).map((outcome) => (
              <div
                key={outcome}
                className={`min-h-0.5 last:rounded-t-xs ${LOOKS[outcome][1]}`}
                style={{ height: `${(100 * bin[outcome]) / most}%` }}
              />
            ))}
          </div>
        ))}
        {children}
      </div>
    </figure>
  );
}
