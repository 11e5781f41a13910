import type {
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  StopReason,
} from "@agentclientprotocol/sdk";
import { failedTurn, type TurnContext, type TurnResult } from "../../backend";
import type { Program } from "../program/process-tree";
import { TurnLog } from "../program/program-log";

const STOP_REASONS: Partial<Record<StopReason, string>> = {
  max_tokens: "The agent used up its tokens before it had finished.",
  max_turn_requests: "The agent reached its limit on steps before it had finished.",
  refusal: "The agent refused to go on.",
  cancelled: "The agent cancelled the turn.",
};

const NEEDS_APPROVAL = "It asked for an action that needs its owner's approval, and was refused.";

/** Turns one prompt's session updates into output. */
export class AcpTurn {
  readonly log: TurnLog;
  #answered = false;
  /** A tool has been called since the last text, so the next text starts a paragraph. */
  #interrupted = false;
  #refused = false;
  #unsupported: string | undefined;

  constructor(
    readonly send: TurnContext["send"],
    readonly program: Program,
  ) {
    this.log = new TurnLog(send, { ...program, stderrProgress: false });
  }

  onUpdate(update: SessionUpdate): void {
    if (update.sessionUpdate === "tool_call") {
      // A title holds the tool's arguments, such as a command line, so it stays on this machine.
      const { title, kind = "other" } = update;
      this.program.onLog?.(`Tool call: ${title}\n`);
      this.send({ type: "progress", text: kind === "other" ? "Using a tool" : `Using a tool (${kind})` });
      this.#interrupted = this.#answered;
    } else if (update.sessionUpdate === "agent_message_chunk") {
      const { content } = update;
      if (content.type === "text") this.#write(content.text);
      else if (content.type === "resource_link") this.#write(`[${content.name}](${content.uri})`);
      else this.#unsupported = content.type;
    }
  }

  /** Nobody can approve the action, so it is refused. A lasting refusal would change the agent's own settings. */
  onPermissionRequest({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    this.#refused = true;
    this.program.onLog?.(`Refused, because it needs approval: ${toolCall.title ?? toolCall.toolCallId}\n`);
    const { optionId } = options.find(({ kind }) => kind === "reject_once") ?? {};
    return { outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
  }

  finish(stopReason: StopReason): TurnResult {
    const note = this.#refused ? NEEDS_APPROVAL : "";
    if (stopReason !== "end_turn")
      return failedTurn(`${STOP_REASONS[stopReason] ?? `The agent stopped with "${stopReason}".`} ${note}`);
    if (this.#unsupported)
      return failedTurn(
        `The reply has a part of the type "${this.#unsupported}", which cannot be passed on.`,
      );
    // Some agents end their turn at a refusal, so what they wrote before it is not their answer.
    if (this.#refused && this.#interrupted) return failedTurn(`The agent did not finish. ${note}`);
    return this.#answered ? { state: "completed" } : failedTurn(`The agent gave an empty reply. ${note}`);
  }

  #write(text: string): void {
    const startsParagraph = this.#interrupted || !this.#answered;
    const added = startsParagraph ? text.trimStart() : text;
    if (added === "") return;
    this.send({ type: "text", text: this.#interrupted ? `\n\n${added}` : added });
    this.#answered = true;
    this.#interrupted = false;
  }
}
