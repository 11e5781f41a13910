import { FINAL_STATES, hasEnded } from "@/lib/a2a/task/events";
import type { TaskActivity } from "@/lib/api/monitor";

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

export const TASK_OUTCOMES = [...FINAL_STATES, "unfinished"] as const;
export type TaskOutcome = (typeof TASK_OUTCOMES)[number];

/** Counts, by outcome, the tasks whose arrival time or duration is in the range [`from`, `to`). */
export type TaskBin = { from: number; to: number } & Record<TaskOutcome, number>;

export const countInBin = (bin: TaskBin): number =>
  TASK_OUTCOMES.reduce((sum, outcome) => sum + bin[outcome], 0);

const outcomeOf = ({ state }: TaskActivity): TaskOutcome => (hasEnded(state) ? state : "unfinished");

const ZERO_COUNTS = { completed: 0, failed: 0, canceled: 0, rejected: 0, unfinished: 0 };

/** A task outside the range of `edges` is counted in the nearest bin. */
function fillBins(
  edges: number[],
  tasks: TaskActivity[],
  measure: (task: TaskActivity) => number,
): TaskBin[] {
  const bins: TaskBin[] = edges
    .slice(1)
    .map((to, index) => ({ from: edges[index] ?? to, to, ...ZERO_COUNTS }));
  for (const task of tasks) {
    const bin = bins.findLast(({ from }) => from <= measure(task)) ?? bins[0];
    if (bin) bin[outcomeOf(task)]++;
  }
  return bins;
}

const TIME_BIN_COUNT = 40;
const TIME_BIN_WIDTHS_MS = [5 * SECOND, 15 * SECOND, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY];

/** Bins tasks by arrival time, with the smallest round bin width that spans the oldest task to `now`. */
export function binByArrival(tasks: TaskActivity[], now: number): TaskBin[] {
  const age = Math.max(0, ...tasks.map(({ createdAt }) => now - createdAt));
  const width =
    TIME_BIN_WIDTHS_MS.find((each) => each * (TIME_BIN_COUNT - 1) >= age) ??
    DAY * Math.ceil(age / DAY / (TIME_BIN_COUNT - 1));
  const first = Math.floor(now / width) - TIME_BIN_COUNT + 1;
  const edges = Array.from({ length: TIME_BIN_COUNT + 1 }, (_, index) => (first + index) * width);
  return fillBins(edges, tasks, ({ createdAt }) => createdAt);
}

const DURATION_EDGES_MS = [
  ...[0, 0.1, 0.3, 1, 3, 10, 30].map((seconds) => seconds * SECOND),
  ...[1, 2, 5, 10, 30, 60].map((minutes) => minutes * MINUTE),
];

/** Bins finished tasks by duration. The reply window is added as an edge, so that no bin straddles it. */
export function binByDuration(tasks: TaskActivity[], windowMs = 0): TaskBin[] {
  const edges = [...new Set([...DURATION_EDGES_MS, windowMs, Infinity])].sort((a, b) => a - b);
  const ended = tasks.filter(({ endedAt }) => endedAt !== null);
  return fillBins(edges, ended, ({ createdAt, endedAt }) => (endedAt ?? createdAt) - createdAt);
}
