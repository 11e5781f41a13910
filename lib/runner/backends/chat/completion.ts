import { Readable } from "node:stream";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { type LanguageModel, type ModelMessage, streamText, type ToolSet } from "ai";
import { outputLimitReason } from "@/lib/a2a/task/events";
import { formatError } from "@/lib/network/errors";
import { LIMITS } from "@/lib/protocol/limits";
import {
  type Backend,
  failedTurn,
  type TurnContext,
  TurnError,
  type TurnInput,
  type TurnResult,
} from "../../backend";
import { type ModelAttachment, readModelAttachments } from "../attachments";
import { normalizeChunks } from "./chunks";
import {
  fetchRunOutcome,
  HERMES_SESSION_HEADER,
  identifyConversation,
  RunApprovals,
  toProgressNote,
} from "./hermes-agent";
import { extractErrorMessage, type ModelServer, ModelServerError, requestModel } from "./http";
import { type McpServerConfig, McpTools } from "./mcp-tools";
import { toModelMessages } from "./messages";
import { ownToolsFor } from "./own-tools";
import { ReasoningFilter } from "./reasoning";
import { estimateTokens, ToolLoop, type ToolLoopLimits } from "./tool-loop";

export type ChatBackendOptions = ModelServer &
  ToolLoopLimits & {
    model: string;
    onLog?(text: string): void;
    mcp?: Record<string, McpServerConfig>;
    /** Every turn goes into this live session of a Hermes Agent. */
    session?: string;
  };

const NORMAL_FINISH_REASONS = /^(stop|stop_sequence|eos|eos_token|end_turn|complete)$/i;
const TRUNCATION_REASONS = new Map([
  ["length", "The model used up its budget before it had finished."],
  ["content_filter", "The model's content filter stopped the reply."],
  ["tool_calls", "The model asked for a tool, and it has none."],
]);
/** Errors from chat templates that have no system role. The model has not run yet, so a retry is safe. */
const NO_SYSTEM_ROLE = /system (role|message|prompt)s? (is |are )?not supported|roles must alternate/i;
/** How Ollama, vLLM, llama.cpp and others refuse a request that offers tools. */
const NO_TOOLS =
  /(not|n't) support (the )?(tool|function)|(tools?|tool.(choice|use|calling)|function.calling)( param\w*)? (is |are )?(not (supported|allowed|permitted)|unsupported|requires?)|(unknown|unrecognized|unsupported) [\w ]*:? ?.?tools/i;
/** Mistral and some gateways refuse the option that asks for token counts in a stream. */
const NO_USAGE = /stream_options|include_usage/i;
/** Families whose chat template writes the opening tag of the reasoning into the prompt. */
const OMITS_OPENING_TAG =
  /(\b|_)r1(\b|_)|qwq|think|reason|qwen-?3|glm|minimax|nemotron|deepseek-v3\.|exaone/i;
/** Reasoning streams without pauses, so after this much silence an unknown model's text is the answer. */
const PAUSE_MS = 3000;
/** A model that replied without reasoning may reason next time, so each reply's start is held this long. */
const HOLD_MS = 2000;

type Completion = {
  id?: string;
  finishReason?: string;
  error?: string;
  answered: boolean;
  reasoned: boolean;
  fromHermesAgent: boolean;
  /** Set if the model called tools: its calls, and their results. */
  toolMessages?: ModelMessage[];
  tokens: number;
};

type Step = {
  loop: ToolLoop;
  files: ModelAttachment[];
  tools: ToolSet | undefined;
  withSystemRole: boolean;
  withUsage: boolean;
};

type ModelHooks = {
  onRequest(body: string): void;
  onHermesAgent(): void;
  onApprovalRequest(data: unknown): void;
};

/** Runs turns through the AI SDK, and remembers which features the server and the model have. */
export class ChatBackend implements Backend {
  readonly #mcp: McpTools;
  #takesTools = true;
  #hasSystemRole = true;
  #reportsUsage = true;
  #mayHaveRuns = true;
  /** Whether the model reasons with no opening tag. Unknown until its name or a complete reply shows it. */
  #omitsOpeningTag: boolean | undefined;

  constructor(readonly options: ChatBackendOptions) {
    this.#mcp = new McpTools(options.mcp ?? {}, options.onLog);
    this.#omitsOpeningTag = OMITS_OPENING_TAG.test(options.model) || undefined;
  }

  async runTurn(input: TurnInput, turnContext: TurnContext): Promise<TurnResult> {
    const { key } = this.options;
    const finish = await this.#runToolLoop(input, turnContext)
      .then((completion) => this.#finish(completion, turnContext.signal))
      .catch((error: unknown) => {
        if (error instanceof TurnError) return failedTurn(error.message);
        throw error;
      });
    // A server's error may quote the key. A short one is a placeholder, such as "none".
    const reasonToRedact = key && key.length >= 8 && finish.reason;
    return reasonToRedact ? { ...finish, reason: reasonToRedact.replaceAll(key, "[the API key]") } : finish;
  }

  close(): Promise<void> {
    return this.#mcp.close();
  }

  /** Asks the model until it answers without calling a tool, and returns that last completion. */
  async #runToolLoop(input: TurnInput, turnContext: TurnContext): Promise<Completion> {
    const loop = new ToolLoop(this.options);
    turnContext.trace.addUsage({ model: this.options.model });
    const files = await readModelAttachments(input.files);
    const offered = this.#takesTools ? await this.#listTools(input, turnContext) : {};
    for (;;) {
      const tools = this.#takesTools && Object.keys(offered).length > 0 ? offered : undefined;
      const withSystemRole = this.#hasSystemRole && input.instructions !== "";
      const step = { loop, files, tools, withSystemRole, withUsage: this.#reportsUsage };
      const completion = await this.#complete(input, turnContext, step).catch((error: unknown) =>
        this.#dropRefusedFeature(error, step),
      );
      if (completion?.toolMessages) loop.addStep(completion.toolMessages, completion.tokens);
      else if (completion) return completion;
    }
  }

  async #listTools({ files }: TurnInput, turnContext: TurnContext): Promise<ToolSet> {
    const own = await ownToolsFor(files, turnContext);
    return { ...(await this.#mcp.forTurn(turnContext, Object.keys(own))), ...own };
  }

  /** Rethrows `error`, unless the server refused a feature that the step can be repeated without. */
  #dropRefusedFeature(error: unknown, { loop, tools, withSystemRole, withUsage }: Step): undefined {
    if (!(error instanceof ModelServerError) || loop.messages.length > 0) throw error;
    if (withUsage && NO_USAGE.test(error.message)) this.#reportsUsage = false;
    else if (withSystemRole && NO_SYSTEM_ROLE.test(error.message)) this.#hasSystemRole = false;
    else if (tools && NO_TOOLS.test(error.message)) {
      this.#takesTools = false;
      this.options.onLog?.("The model's server refuses tools, so the model is used without them.\n");
    } else throw error;
  }

  async #complete(input: TurnInput, turnContext: TurnContext, step: Step): Promise<Completion> {
    const { loop, tools, withSystemRole } = step;
    const { instructions, contextId } = input;
    const { label, headers } = identifyConversation(contextId, this.options.session);
    const completion: Completion = { answered: false, reasoned: false, fromHermesAgent: false, tokens: 0 };
    const filter = new ReasoningFilter((text) => {
      const startsParagraph = loop.answered && !completion.answered;
      completion.answered = loop.answered = true;
      turnContext.send({ type: "text", text: startsParagraph ? `\n\n${text}` : text });
    });
    let pause: NodeJS.Timeout | undefined;
    const release = () => this.#omitsOpeningTag || filter.stopHolding();
    const done = new AbortController();
    const signal = AbortSignal.any([turnContext.signal, done.signal]);
    const approvals = new RunApprovals(this.options, { ...turnContext, signal });
    const model = this.#model(
      headers,
      { ...turnContext, signal },
      {
        onRequest(body) {
          completion.tokens = estimateTokens(body);
        },
        onHermesAgent() {
          completion.fromHermesAgent = true;
          // A Hermes Agent strips its model's reasoning itself, so there is no need to hold text back.
          filter.stopHolding();
        },
        onApprovalRequest: (data) =>
          void approvals.answer(data).catch((error: unknown) => {
            completion.error ??= formatError(error);
            done.abort();
          }),
      },
    );
    const preamble = withSystemRole ? label : `${instructions}\n\n${label}`.trimStart();
    const result = streamText({
      model,
      tools,
      system: withSystemRole ? instructions : undefined,
      messages: [...toModelMessages(input, preamble, step.files), ...loop.messages],
      abortSignal: signal,
      // `requestModel` decides what is safe to repeat.
      maxRetries: 0,
      // Errors are read from the stream. By default the SDK prints them too, with the whole prompt.
      onError() {},
    });
    // The scheduler's output limit never sees reasoning or held text, so count them here.
    let [length, calledTools, isCounted] = [0, false, false];
    // A budget must hold for a server that counts nothing, and for a step that is stopped, so those are estimated.
    const estimate = () => ({ input: completion.tokens, output: Math.ceil(length / 4), isEstimate: true });
    try {
      for await (const part of result.fullStream) {
        if ("text" in part) length += part.text.length;
        if (part.type === "text-delta") {
          filter.write(part.text);
          approvals.withdraw();
          const plain = this.#omitsOpeningTag === false;
          if (!plain) pause?.refresh();
          pause ??= setTimeout(release, plain ? HOLD_MS : PAUSE_MS);
        } else if (part.type === "reasoning-delta" && part.text.trim()) filter.markReasoningSeparate();
        else if (part.type === "tool-input-start" && !tools) completion.finishReason = "tool_calls";
        else if (part.type === "tool-call") calledTools = tools !== undefined;
        else if (part.type === "error") {
          if (part.error instanceof TurnError) throw part.error;
          // The SDK's own errors quote the chunk, which may be reasoning.
          completion.error ??=
            part.error instanceof Error ? "Its reply cannot be read." : extractErrorMessage(part.error);
        } else if (part.type === "finish-step") {
          completion.id = part.response.id;
          completion.finishReason ??= part.rawFinishReason;
          const { inputTokens, outputTokens, totalTokens } = part.usage;
          isCounted = true;
          const used = totalTokens ? { input: inputTokens, output: outputTokens } : estimate();
          turnContext.trace.addUsage({ ...used, model: part.response.modelId });
          completion.tokens = (used.input ?? 0) + (used.output ?? 0);
        }
        if (length > LIMITS.outputBytes) throw new TurnError(outputLimitReason());
      }
      if (calledTools && completion.error === undefined && completion.finishReason !== "length")
        completion.toolMessages = (await result.response).messages;
    } finally {
      if (!isCounted && (length > 0 || calledTools)) turnContext.trace.addUsage(estimate());
      done.abort();
      clearTimeout(pause);
      // Truncated reasoning has no closing tag to identify it, so held text may have to be dropped.
      const whole =
        completion.error === undefined && NORMAL_FINISH_REASONS.test(completion.finishReason ?? "");
      filter.end({ dropHeld: !whole && this.#omitsOpeningTag });
      if (filter.sawUntaggedReasoning) this.#omitsOpeningTag = true;
      else if (whole && completion.answered) this.#omitsOpeningTag ??= false;
    }
    if (filter.leaked)
      throw new TurnError("The model's unmarked reasoning leaked into the start of the reply. Ask again.");
    if (filter.inReasoning && completion.answered)
      completion.error ??= "Its reply ends inside a block of reasoning.";
    return { ...completion, reasoned: filter.sawReasoning };
  }

  /** Builds a model object for one turn. Given only a name, the AI SDK would call a hosted gateway. */
  #model(
    headers: Record<string, string>,
    { signal, send }: TurnContext,
    { onRequest, onHermesAgent, onApprovalRequest }: ModelHooks,
  ): LanguageModel {
    const provider = createOpenAICompatible({
      name: "server",
      baseURL: this.options.url,
      includeUsage: this.#reportsUsage,
      fetch: async (_url, init) => {
        const body = String(init?.body);
        onRequest(body);
        const response = await requestModel(this.options, "chat/completions", { headers, body, signal });
        if (response.headers[HERMES_SESSION_HEADER]) onHermesAgent();
        const chunks = normalizeChunks(response, (event, data) => {
          if (event === "approval.request") onApprovalRequest(data);
          const text = toProgressNote(event, data);
          if (text) send({ type: "progress", text });
        });
        return new Response(Readable.toWeb(Readable.from(chunks, { objectMode: false })) as ReadableStream);
      },
    });
    return provider.chatModel(this.options.model);
  }

  async #finish(completion: Completion, signal: AbortSignal): Promise<TurnResult> {
    const { id, finishReason = "", error, answered, reasoned, fromHermesAgent } = completion;
    const truncation = TRUNCATION_REASONS.get(finishReason);
    if (error !== undefined) return failedTurn(`${truncation ?? "The model's server failed."} ${error}`);
    if (!NORMAL_FINISH_REASONS.test(finishReason))
      return failedTurn(truncation ?? `The model stopped with the reason "${finishReason}".`);

    // A proxy may strip a Hermes Agent's header, so query every server until it proves to have no runs API.
    const hasRuns = fromHermesAgent || this.options.model === "hermes-agent";
    if (id && (hasRuns || this.#mayHaveRuns)) {
      const run = await fetchRunOutcome(this.options, id, { signal, retryCount: hasRuns ? 2 : 0 });
      if (run.status === "failed") return failedTurn(run.reason);
      if (run.status === "unknown" && hasRuns)
        return failedTurn(
          "The Hermes Agent could not be asked whether its run finished, so the reply may be partial.",
        );
      this.#mayHaveRuns = run.status === "completed";
    }
    if (answered) return { state: "completed" };
    return failedTurn(`The model gave ${reasoned ? "only reasoning, and no answer" : "an empty reply"}.`);
  }
}
