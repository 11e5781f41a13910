import {
  isOpenState,
  type Span,
  sumTokens,
  type TokenCount,
  type TurnDetail,
  type TurnState,
  type TurnSummary,
} from "@/lib/client/activity/turn";
import { STOPPED_REASON } from "@/lib/protocol/reply-status";
import {
  type BackendOutput,
  CANCEL_REASONS,
  type OpenSpan,
  type ReportedUsage,
  type TurnResult,
  type TurnTrace,
} from "../backend";

/** How many characters of each kind a record keeps. */
const MAX = {
  excerpt: 200,
  liveText: 2000,
  error: 2000,
  prompt: 16_000,
  text: 32_000,
  log: 70_000,
  spanText: 2000,
};
const MAX_SPANS = 200;

export type NewTurn = Pick<
  TurnSummary,
  "id" | "agent" | "source" | "from" | "biome" | "parent" | "isFinal"
> & {
  prompt: string;
  startedAt?: number;
};

/** `state` is a change that must not be lost, and `output` one that may wait to be merged with the next. */
export type RecordListener = (record: TurnRecord, change: "state" | "output", used?: TokenCount) => void;

const clip = (text: string, max: number): string => (text.length > max ? `${text.slice(0, max)}…` : text);

/** One turn's record, from the queue to its end. */
export class TurnRecord implements TurnTrace {
  summary: TurnSummary;
  readonly detail: TurnDetail;
  /** Set while the scheduler holds the turn. */
  abort: ((reason: string) => void) | undefined;
  isStopped = false;
  #tail = "";

  constructor(
    { prompt, startedAt = Date.now(), ...turn }: NewTurn,
    readonly onChange: RecordListener = () => {},
  ) {
    this.summary = Object.assign(turn, {
      state: "queued" as const,
      startedAt,
      question: clip(prompt.trim(), MAX.excerpt),
    });
    this.detail = { prompt: clip(prompt, MAX.prompt), text: "", log: "", spans: [] };
  }

  get isOpen(): boolean {
    return isOpenState(this.summary.state);
  }

  /** Does nothing if the fields have these values already, or the turn has ended. */
  update(fields: Partial<TurnSummary>): void {
    const isSame = Object.entries(fields).every(([name, value]) => Reflect.get(this.summary, name) === value);
    if (isSame || !this.isOpen) return;
    this.summary = Object.assign({}, this.summary, fields);
    this.onChange(this, "state" in fields ? "state" : "output");
  }

  addOutput(output: BackendOutput): void {
    if (output.type === "progress") this.update({ note: clip(output.text, MAX.excerpt) });
    else if (output.type === "text") this.#addText(output.text);
    else if (output.type === "log" && this.isOpen) {
      this.detail.log = clip(`${this.detail.log}${output.text}\n`, MAX.log);
      this.onChange(this, "output");
    }
  }

  addUsage({
    model = this.summary.model,
    isEstimate = this.summary.isEstimate,
    input,
    output,
  }: ReportedUsage): void {
    const used =
      input === undefined && output === undefined ? undefined : { input: input ?? 0, output: output ?? 0 };
    const tokens = used ? sumTokens([this.summary.tokens, used]) : this.summary.tokens;
    this.summary = { ...this.summary, model: model && clip(model, MAX.excerpt), tokens, isEstimate };
    this.onChange(this, "output", used);
  }

  startSpan(start: Omit<Span, "state" | "startedAt">): OpenSpan {
    const span: Span = {
      ...start,
      name: clip(start.name, MAX.excerpt),
      input: start.input && clip(start.input, MAX.spanText),
      state: start.kind === "approval" ? "needs-approval" : "working",
      startedAt: Date.now(),
    };
    if (this.detail.spans.length < MAX_SPANS) this.detail.spans.push(span);
    this.onChange(this, "output");
    return {
      end: (state, output) => {
        if (!isOpenState(span.state)) return;
        Object.assign(span, { state, endedAt: Date.now(), output: output && clip(output, MAX.spanText) });
        this.onChange(this, "output");
      },
    };
  }

  /** Replaces what is known of a round's respondents. */
  setMembers(members: Span[]): void {
    const clipped = members.map((span) => ({
      ...span,
      output: span.output && clip(span.output, MAX.spanText),
    }));
    const spans = [
      ...clipped.slice(0, MAX_SPANS),
      ...this.detail.spans.filter(({ kind }) => kind !== "member"),
    ];
    if (JSON.stringify(spans) === JSON.stringify(this.detail.spans)) return;
    this.detail.spans = spans;
    this.onChange(this, "output");
  }

  stop(): void {
    this.isStopped = true;
    this.abort?.(STOPPED_REASON);
  }

  finish({ state, text = "", reason }: TurnResult): void {
    this.#addText(text);
    if (state === "completed" || state === "input-required") this.end("completed");
    else this.end(CANCEL_REASONS.includes(reason ?? "") ? "canceled" : "failed", reason);
  }

  end(state: TurnState, error?: string, endedAt = Date.now()): void {
    for (const span of this.detail.spans.filter((each) => isOpenState(each.state)))
      Object.assign(span, { state: "canceled", endedAt });
    const text = clip(this.detail.text.trim(), MAX.excerpt) || undefined;
    this.update({
      state,
      endedAt,
      text,
      error: error && clip(error, MAX.error),
      note: undefined,
      approval: undefined,
    });
  }

  #addText(text: string): void {
    if (!text || !this.isOpen) return;
    this.detail.text = clip(this.detail.text + text, MAX.text);
    this.#tail = (this.#tail + text).slice(-MAX.liveText);
    const isWhole = this.detail.text.length <= MAX.liveText;
    this.update({ text: isWhole ? this.#tail : `…${this.#tail}`, note: undefined });
  }
}
