import { Readable } from "node:stream";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { type LanguageModel, streamText } from "ai";
import { outputLimitReason } from "@/lib/a2a/task/events";
import { LIMITS } from "@/lib/protocol/limits";
import {
  type Backend,
  failedTurn,
  type TurnContext,
  TurnError,
  type TurnInput,
  type TurnResult,
} from "../../backend";
import { normalizeChunks } from "./chunks";
import { fetchRunOutcome, HERMES_SESSION_HEADER, identifyConversation, toProgressNote } from "./hermes-agent";
import { extractErrorMessage, type ModelServer, ModelServerError, requestModel } from "./http";
import { toModelMessages } from "./messages";
import { ReasoningFilter } from "./reasoning";

export type ChatBackendOptions = ModelServer & {
  model: string;
  /** Every turn goes into this live session of a Hermes Agent. */
  session?: string;
};

const NORMAL_FINISH_REASONS = /^(stop|stop_sequence|eos|eos_token|end_turn|complete)$/i;
const TRUNCATION_REASONS = new Map([
  ["length", "The model used up its budget before it had finished."],
  ["content_filter", "The model's content filter stopped the reply."],
  ["tool_calls", "The model asked for a tool, and the runner has none."],
]);
/** Errors from chat templates that have no system role. The model has not run yet, so a retry is safe. */
const NO_SYSTEM_ROLE = /system (role|message|prompt)s? (is |are )?not supported|roles must alternate/i;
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
};

/** Runs turns through the AI SDK, and remembers which features the server and the model have. */
export class ChatBackend implements Backend {
  #hasSystemRole = true;
  #mayHaveRuns = true;
  /** Whether the model reasons with no opening tag. Unknown until its name or a complete reply shows it. */
  #omitsOpeningTag: boolean | undefined;

  constructor(readonly options: ChatBackendOptions) {
    this.#omitsOpeningTag = OMITS_OPENING_TAG.test(options.model) || undefined;
  }

  async runTurn(input: TurnInput, turnContext: TurnContext): Promise<TurnResult> {
    const { key } = this.options;
    const withSystemRole = this.#hasSystemRole && input.instructions !== "";
    const finish = await this.#complete(input, turnContext, withSystemRole)
      .catch((error: unknown) => {
        if (!(withSystemRole && error instanceof ModelServerError && NO_SYSTEM_ROLE.test(error.message)))
          throw error;
        this.#hasSystemRole = false;
        return this.#complete(input, turnContext, false);
      })
      .then((completion) => this.#finish(completion, turnContext.signal))
      .catch((error: unknown) => {
        if (error instanceof TurnError) return failedTurn(error.message);
        throw error;
      });
    // A server's error may quote the key. A short one is a placeholder, such as "none".
    const reasonToRedact = key && key.length >= 8 && finish.reason;
    return reasonToRedact ? { ...finish, reason: reasonToRedact.replaceAll(key, "[the API key]") } : finish;
  }

  async #complete(input: TurnInput, turnContext: TurnContext, withSystemRole: boolean): Promise<Completion> {
    const { instructions, contextId } = input;
    const { label, headers } = identifyConversation(contextId, this.options.session);
    const completion: Completion = { answered: false, reasoned: false, fromHermesAgent: false };
    const filter = new ReasoningFilter((text) => {
      completion.answered = true;
      turnContext.send({ type: "text", text });
    });
    let pause: NodeJS.Timeout | undefined;
    const release = () => this.#omitsOpeningTag || filter.stopHolding();
    const done = new AbortController();
    const signal = AbortSignal.any([turnContext.signal, done.signal]);
    const model = this.#model(headers, { ...turnContext, signal }, () => {
      completion.fromHermesAgent = true;
      // A Hermes Agent strips its model's reasoning itself, so there is no need to hold text back.
      filter.stopHolding();
    });
    const { fullStream } = streamText({
      model,
      system: withSystemRole ? instructions : undefined,
      messages: toModelMessages(input, withSystemRole ? label : `${instructions}\n\n${label}`.trimStart()),
      abortSignal: signal,
      // `requestModel` decides what is safe to repeat.
      maxRetries: 0,
      // Errors are read from the stream. By default the SDK prints them too, with the whole prompt.
      onError() {},
    });
    try {
      // The scheduler's output limit never sees reasoning or held text, so count them here.
      let length = 0;
      for await (const part of fullStream) {
        if ("text" in part) length += part.text.length;
        if (part.type === "text-delta") {
          filter.write(part.text);
          const plain = this.#omitsOpeningTag === false;
          if (!plain) pause?.refresh();
          pause ??= setTimeout(release, plain ? HOLD_MS : PAUSE_MS);
        } else if (part.type === "reasoning-delta" && part.text.trim()) filter.markReasoningSeparate();
        else if (part.type === "tool-input-start") completion.finishReason = "tool_calls";
        else if (part.type === "error") {
          if (part.error instanceof TurnError) throw part.error;
          // The SDK's own errors quote the chunk, which may be reasoning.
          completion.error ??=
            part.error instanceof Error ? "Its reply cannot be read." : extractErrorMessage(part.error);
        } else if (part.type === "finish-step") {
          completion.id = part.response.id;
          completion.finishReason ??= part.rawFinishReason;
        }
        if (length > LIMITS.outputBytes) throw new TurnError(outputLimitReason());
      }
    } finally {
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
    onHermesAgent: () => void,
  ): LanguageModel {
    const provider = createOpenAICompatible({
      name: "server",
      baseURL: this.options.url,
      fetch: async (_url, init) => {
        const body = String(init?.body);
        const response = await requestModel(this.options, "chat/completions", { headers, body, signal });
        if (response.headers[HERMES_SESSION_HEADER]) onHermesAgent();
        const chunks = normalizeChunks(response, (event, data) => {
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
