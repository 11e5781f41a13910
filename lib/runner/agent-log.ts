import type { TurnRequest, TurnResult } from "./backend";
import type { UnacceptedSender } from "./consent/admission";

/** What a running agent tells its owner. */
export type AgentLog = {
  onNotice(text: string): void;
  onError(error: unknown): void;
  /** Receives its program's standard error as it arrives. */
  onLog(text: string): void;
  onTurn(request: TurnRequest, finish: TurnResult): void;
  onStranger(stranger: UnacceptedSender): void;
};
