import type { ModelMessage } from "ai";
import { TurnError } from "../../backend";

export type ToolLoopLimits = { maxSteps?: number; maxTokens?: number };

const DEFAULT_LIMITS = { maxSteps: 25, maxTokens: 500_000 };

/** What one turn's requests to the model have added up to. A step is one request. */
export class ToolLoop {
  /** The model's tool calls so far, with their results. */
  readonly messages: ModelMessage[] = [];
  /** Whether any step has written part of the reply. */
  answered = false;
  #steps = 0;
  #tokens = 0;

  constructor(readonly limits: ToolLoopLimits) {}

  /** Records a step that called tools. Throws if the turn may take no further step. */
  addStep(messages: ModelMessage[], tokens: number): void {
    const { maxSteps = DEFAULT_LIMITS.maxSteps, maxTokens = DEFAULT_LIMITS.maxTokens } = this.limits;
    this.messages.push(...messages);
    this.#tokens += tokens;
    if (++this.#steps >= maxSteps)
      throw new TurnError(`The model reached the limit of ${maxSteps} steps before it had finished.`);
    if (this.#tokens >= maxTokens)
      throw new TurnError(`The model reached the limit of ${maxTokens} tokens before it had finished.`);
  }
}

/** For a server that reports no usage. A token is about four characters, and images are not counted. */
export const estimateTokens = (text: string): number =>
  Math.ceil(text.replace(/;base64,[^"]*/g, "").length / 4);

/** About 25,000 tokens. A longer result would overflow most local models' context. */
const MAX_RESULT_LENGTH = 100_000;

export const truncateToolResult = (text: string): string =>
  text.length > MAX_RESULT_LENGTH
    ? `${text.slice(0, MAX_RESULT_LENGTH)}\n[The rest is left out, because the result is too long.]`
    : text;
