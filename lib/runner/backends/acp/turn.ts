import type {
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  StopReason,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import { getOrCreate } from "@/lib/client/store/get-or-create";
import { failedTurn, type OpenSpan, type TurnContext, type TurnResult } from "../../backend";
import type { Program } from "../program/process-tree";
import { TurnLog } from "../program/program-log";

const STOP_REASONS: Partial<Record<StopReason, string>> = {
  max_tokens: "The agent used up its tokens before it had finished.",
  max_turn_requests: "The agent reached its limit on steps before it had finished.",
  refusal: "The agent refused to go on.",
  cancelled: "The agent cancelled the turn.",
};

const NEEDS_APPROVAL = "It asked for an action that needs its owner's approval, and was refused.";

/** In an update, a field that is null or missing stays as it was. */
const withoutNulls = (update: ToolCallUpdate): Partial<ToolCallUpdate> =>
  Object.fromEntries(Object.entries(update).filter(([, value]) => value !== null && value !== undefined));

/** Turns one prompt's session updates into output. */
export class AcpTurn {
  readonly log: TurnLog;
  readonly #calls = new Map<string, { fields: ToolCallUpdate; span: OpenSpan }>();
  #answered = false;
  /** A tool has been called since the last text, so the next text starts a paragraph. */
  #interrupted = false;
  #refused = false;
  #unsupported: string | undefined;

  constructor(
    readonly context: TurnContext,
    readonly program: Program,
  ) {
    this.log = new TurnLog(context.send, { ...program, stderrProgress: false });
  }

  onUpdate(update: SessionUpdate): void {
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update")
      this.#trackCall(update);
    if (update.sessionUpdate === "tool_call") {
      // A title holds the tool's arguments, such as a command line, so a caller does not get it.
      const { title, kind = "other" } = update;
      this.program.onLog?.(`Tool call: ${title}\n`);
      this.context.send({
        type: "progress",
        text: kind === "other" ? "Using a tool" : `Using a tool (${kind})`,
      });
      this.#interrupted = this.#answered;
    } else if (update.sessionUpdate === "agent_message_chunk") {
      const { content } = update;
      if (content.type === "text") this.#write(content.text);
      else if (content.type === "resource_link") this.#write(`[${content.name}](${content.uri})`);
      else this.#unsupported = content.type;
    }
  }

  /** The answer is always for this one call. A lasting one would change the agent's own settings. */
  async onPermissionRequest({
    toolCall,
    options,
  }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    // The request can overtake the update that announced its call.
    await new Promise(setImmediate);
    const { title, name, kind, rawInput, content, locations } = {
      ...this.#calls.get(toolCall.toolCallId)?.fields,
      ...withoutNulls(toolCall),
    };
    const allow = options.find((option) => option.kind === "allow_once");
    const approved =
      allow !== undefined &&
      (await this.context.approve({
        title: title ?? "A tool",
        text: JSON.stringify({ input: rawInput, content, locations }, null, 2),
        tool: name ?? (kind && kind !== "other" ? `${kind} (any)` : undefined),
      }));
    this.#refused ||= !approved;
    const { optionId } = (approved ? allow : options.find((option) => option.kind === "reject_once")) ?? {};
    return { outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
  }

  #trackCall(update: ToolCallUpdate): void {
    const { toolCallId, title, rawInput, status } = update;
    const call = getOrCreate(this.#calls, toolCallId, () => ({
      fields: update,
      span: this.context.trace.startSpan({
        kind: "tool",
        name: title ?? "A tool",
        input: JSON.stringify(rawInput, null, 2),
      }),
    }));
    call.fields = { ...call.fields, ...withoutNulls(update) };
    if (status !== "completed" && status !== "failed") return;
    call.span.end(status, JSON.stringify(call.fields.rawOutput ?? call.fields.content, null, 2));
    this.#calls.delete(toolCallId);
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
    this.context.send({ type: "text", text: this.#interrupted ? `\n\n${added}` : added });
    this.#answered = true;
    this.#interrupted = false;
  }
}
