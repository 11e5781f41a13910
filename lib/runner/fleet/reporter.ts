import type { AgentLog } from "../agent-log";
import type { FleetConflict, FleetPlan, FleetProblem } from "./apply/plan";

/** What a fleet tells its owner, and asks. */
export type FleetReporter = {
  logOf(agent: string): AgentLog;
  onNotice(text: string): void;
  onError(error: unknown): void;
  onProblem(problem: FleetProblem): void;
  onConflict(conflict: FleetConflict): void;
  onBrokenEdit(error: unknown): void;
  onReady(agents: number): void;
  /** Whether the plan's changes may be published. */
  confirm(plan: FleetPlan): Promise<boolean>;
};
