import type { TaskDirection } from "@/lib/a2a/task/events";

/** The columns of `tasks` that the monitor filters and counts by. */
export type MonitorColumns = {
  direction: TaskDirection;
  /** The peer's name for an outbound task, or "" for an inbound one. */
  peer: string;
  /** A caller's reply window ended while it waited for this task. */
  outlasted: number;
};
