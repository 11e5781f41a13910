import type { TaskTurn, TurnResult, WorkerEvent } from "@/lib/a2a/task/worker-protocol";
import type { Approval, Span, TokenCount, TurnState, TurnSummary } from "@/lib/client/activity/turn";
import type { FileSource } from "@/lib/client/files/file-source";
import { defineError } from "@/lib/protocol/errors";
import { STOPPED_REASON } from "@/lib/protocol/reply-status";
import type { AgentTools } from "./tools/agent-tools";

export type { TurnResult };

/** Where a turn comes from, which limits whom it may ask and for how long. */
export type TurnOrigin = {
  id: string;
  /** The id of the turn that asked for this one. */
  parent?: string;
  /** How many turns wait for this one, each for the next. */
  depth: number;
  /** The teams whose rounds wait for it. */
  teams: string[];
  /** For an A2A task: the id of the caller's token, or `local`. */
  caller?: string;
  /** For a request that an outside caller's turn has made: the names that are open to that caller. */
  reach?: string[];
  /** When its asker stops waiting, in Unix seconds. */
  deadline?: number;
  /** For a team's lead: how many seconds a member gets to answer. */
  memberSeconds?: number;
  /** In a biome, the thread that its reply goes to. */
  thread?: string;
};

/** One turn, from an A2A task or a sealed message. For a sealed message, `taskId` is its root. */
export type TurnRequest = Pick<TaskTurn, "taskId" | "contextId" | "prompt" | "parts" | "history"> & {
  /** The verified sender of a sealed message. An A2A caller has no name. */
  from?: string;
  biome?: string;
  origin: TurnOrigin;
  /** None is fetched until a back end reads it. */
  files: FileSource[];
};

/** A request with the current instructions: the Anima, and in a biome the Animus too. */
export type TurnInput = TurnRequest & { instructions: string };

export type BackendOutput = Extract<WorkerEvent, { type: "text" | "progress" | "artifact" | "log" }>;

export type TurnContext = {
  /** Aborted on a cancel, a time-out, too much output, or the runner's shutdown. */
  signal: AbortSignal;
  send(output: BackendOutput): void;
  tools?: TurnTools;
  /** Adds a file to the reply. It has been read by the time that this resolves. */
  attach(file: FileSource): Promise<void>;
  trace: TurnTrace;
  /** Pauses the turn until its owner decides. Anything but the owner's approval resolves to false. */
  approve(action: ApprovalRequest, withdrawn?: AbortSignal): Promise<boolean>;
};

export type ReportedUsage = Partial<TokenCount> & Pick<TurnSummary, "model" | "isEstimate">;

export type OpenSpan = { end(state: TurnState, output?: string): void };

/** What a back end can add to its turn's record. */
export type TurnTrace = {
  addUsage(usage: ReportedUsage): void;
  startSpan(span: Omit<Span, "state" | "startedAt">): OpenSpan;
};

export type ApprovalRequest = Pick<Approval, "title" | "text" | "tool">;

/** How a program reaches its turn's tools: by running `command`, or the script in `binFolder`, with `env`. */
export type ToolAccess = { env: Record<string, string>; command: string[]; binFolder: string };

export type TurnTools = AgentTools & {
  /** False for an outside caller's turn, if nothing is open to that caller. */
  mayAskAnyone(): Promise<boolean>;
  /** The same for every turn of a context, so that a program that stays up can keep it. */
  openToProgram(): Promise<ToolAccess>;
};

/** Answers turns. A back end is one file in `backends/`, and `chooseBackend` gives it an option. */
export type Backend = {
  /** The reply is all the `text` output that it sends, followed by the `text` of its result. */
  runTurn(input: TurnInput, turnContext: TurnContext): Promise<TurnResult>;
  /** The media types that it takes, if not all. */
  inputModes?: string[];
  /** Running a task's turn again only picks up the wait, so a restart of the runner need not fail it. */
  isResumable?: boolean;
  /** Releases what the back end keeps between turns, such as worker processes. */
  close?(): Promise<void>;
};

/** An error whose message is safe to show to the caller. Other errors go only to the runner's log. */
export class TurnError extends defineError("TurnError", "TURN_FAILED") {}

export const TASK_CANCELLED_REASON = "The task was cancelled.";
export const REQUEST_CANCELLED_REASON = "The request was cancelled.";
export const ROUND_CANCELLED_REASON = "The round was cancelled.";

/** A turn that ends for one of these reasons is recorded as cancelled, and not as a failure. */
export const CANCEL_REASONS = [
  TASK_CANCELLED_REASON,
  REQUEST_CANCELLED_REASON,
  ROUND_CANCELLED_REASON,
  STOPPED_REASON,
];

export const failedTurn = (reason: string): TurnResult => ({ state: "failed", reason: reason.trim() });
