import { ENDINGS, hasEnded } from "@/lib/a2a/model/events";
import type { Activity } from "@/lib/a2a/model/monitor";

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

export const OUTCOMES = [...ENDINGS, "unfinished"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** Counts, by outcome, the tasks whose arrival time or duration is in the range [`from`, `to`). */
export type Bin = { from: number; to: number } & Record<Outcome, number>;

export const totalOf = (bin: Bin): number => OUTCOMES.reduce((sum, outcome) => sum + bin[outcome], 0);

const outcomeOf = ({ state }: Activity): Outcome => (hasEnded(state) ? state : "unfinished");

const EMPTY: Record<Outcome, number> = { completed: 0, failed: 0, canceled: 0, rejected: 0, unfinished: 0 };

/** A task outside the range of `edges` is counted in the nearest bin. */
function binned(edges: number[], tasks: Activity[], measure: (task: Activity) => number): Bin[] {
  const bins = edges.slice(0, -1).map((from, index) => ({ from, to: edges[index + 1] ?? from, ...EMPTY }));
  for (const task of tasks) {
    const bin = bins.findLast(({ from }) => from <= measure(task)) ?? bins[0];
    if (bin) bin[outcomeOf(task)]++;
  }
  return bins;
}

const SLOTS = 40;
const SLOT_LENGTHS = [5 * SECOND, 15 * SECOND, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY];

/** Bins tasks by arrival time, with the smallest round bin width that spans the oldest task to `now`. */
export function overTime(tasks: Activity[], now: number): Bin[] {
  const age = Math.max(0, ...tasks.map(({ createdAt }) => now - createdAt));
  const slot =
    SLOT_LENGTHS.find((each) => each * (SLOTS - 1) >= age) ?? DAY * Math.ceil(age / DAY / (SLOTS - 1));
  const first = Math.floor(now / slot) - SLOTS + 1;
  const edges = Array.from({ length: SLOTS + 1 }, (_, index) => (first + index) * slot);
  return binned(edges, tasks, ({ createdAt }) => createdAt);
}

const DURATION_EDGES = [
  ...[0, 0.1, 0.3, 1, 3, 10, 30].map((seconds) => seconds * SECOND),
  ...[1, 2, 5, 10, 30, 60].map((minutes) => minutes * MINUTE),
];

/** Bins finished tasks by duration. The reply window is added as an edge, so that no bin straddles it. */
export function byDuration(tasks: Activity[], windowMs = 0): Bin[] {
  const edges = [...new Set([...DURATION_EDGES, windowMs, Infinity])].sort((a, b) => a - b);
  const ended = tasks.filter(({ endedAt }) => endedAt !== null);
  return binned(edges, ended, ({ createdAt, endedAt }) => (endedAt ?? createdAt) - createdAt);
}
