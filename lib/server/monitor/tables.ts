import type { Direction } from "@/lib/a2a/model/events";

/** The columns of `tasks` that the monitor filters and counts by. */
export type MonitorColumns = {
  direction: Direction;
  /** The name of the peer that an outbound task was sent to. It is empty for an inbound one. */
  peer: string;
  /** A caller's reply window ended while it waited for this task. */
  outlasted: number;
};
