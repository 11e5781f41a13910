import { outputLimitReason } from "@/lib/a2a/task/events";
import type { FileSource } from "@/lib/client/files/file-source";
import { UnreadableFileError } from "@/lib/client/files/sealed-files";
import { KeyedQueue } from "@/lib/client/store/keyed-queue";
import { formatError, hasCause } from "@/lib/network/errors";
import { fixedDelay, retryUntil, withRetry } from "@/lib/network/retry";
import { LimitError } from "@/lib/protocol/limits";
import type { ActivityLog } from "./activity/activity-log";
import { type NewTurn, TurnRecord } from "./activity/turn-record";
import { setAwakeTimeout } from "./awake-timeout";
import {
  type ApprovalRequest,
  type Backend,
  type BackendOutput,
  TurnError,
  type TurnRequest,
  type TurnResult,
  type TurnTools,
  type TurnTrace,
} from "./backend";
import { type Slot, SlotPool } from "./slots";
import { TurnAttachments } from "./turn-attachments";

/** At one try a second, this outlasts a restart of the console. */
const INSTRUCTIONS_RETRY = { backoff: { ...fixedDelay(1000), maxRetryAfterMs: 1000 }, retryCount: 60 };

/** A turn whose start was held up for longer, as in an outage, reads its instructions again. */
const MAX_INSTRUCTIONS_AGE_MS = 1000;

/** Without a reason, `abort` makes an error for each turn, whose stack trace costs more than a quick turn. */
const TURN_ENDED = new DOMException("The turn has ended.", "AbortError");

/** All that a caller learns of an approval. */
const APPROVAL_NOTE = "Waiting for the agent's owner";

export const SHUTDOWN_REASON = "The runner was stopped in the middle of this turn.";
export const DISK_FULL_REASON =
  "The runner's disk is full or cannot be written, so it could not do this turn.";

/** `close` is called when the back end has ended. It returns a reason if the turn must fail. */
export type OpenTools = (
  request: TurnRequest,
  turn: { signal: AbortSignal; slot: Slot; trace: TurnTrace },
) => { tools: TurnTools; close(): string | undefined };

export type TurnSchedulerOptions = {
  backend: Backend;
  concurrency: number;
  timeoutSeconds?: number;
  /** `anima` is the version of the Anima that is part of the text. */
  instructions?(biome: string | undefined): Promise<{ text: string; anima?: number }>;
  /** Without it, turns leave no record, and nothing can be approved. */
  activity?: ActivityLog;
  /** Its turns only wait for other turns, so they do not count against the budget. */
  isUnmetered?: boolean;
  openTools?: OpenTools;
  onError(error: unknown): void;
  onTurn?(request: TurnRequest, finish: TurnResult): void;
};

/** The callbacks and limits that a source passes with each turn. */
export type TurnHooks = {
  record: TurnRecord;
  /** Records the start durably. The back end runs only if this returns true, so nothing runs twice. */
  begin(abort: (reason: string) => void): Promise<boolean>;
  send(output: BackendOutput): void;
  attach(file: FileSource, signal: AbortSignal): Promise<void>;
  /** The source cannot carry an artifact's bytes as they are, so those go through `attach`. */
  attachesArtifacts?: boolean;
  maxBytes: number;
};

type RunningTurn = {
  controller: AbortController;
  slot: Slot;
  instructions(retries: number): Promise<{ text: string; anima?: number } | undefined>;
};

/** Runs turns from every source on the back end, with limited concurrency and in order within a context. */
export class TurnScheduler {
  readonly #slots: SlotPool;
  readonly #meter: ActivityLog["meter"] | undefined;
  readonly #contexts = new KeyedQueue();
  readonly #running = new Set<AbortController>();
  #stopped = false;
  /** Called whenever a slot may have become free. */
  onFree = () => {};

  constructor(readonly options: TurnSchedulerOptions) {
    this.#slots = new SlotPool(options.concurrency, () => this.onFree());
    this.#meter = options.isUnmetered ? undefined : options.activity?.meter;
    options.activity?.subscribe(() => this.onFree());
  }

  get isOverBudget(): boolean {
    return this.#meter?.isSpent === true;
  }

  get freeSlots(): number {
    return this.isOverBudget ? 0 : this.#slots.free;
  }

  get isBusy(): boolean {
    return this.#running.size > 0 || this.#slots.free < this.options.concurrency;
  }

  openRecord(turn: NewTurn): TurnRecord {
    return this.options.activity?.open(turn) ?? new TurnRecord(turn);
  }

  /** Runs `work` once all that came earlier in its context has ended. */
  runInOrder<T>(contextId: string, work: () => Promise<T>): Promise<T> {
    return this.#contexts.run(contextId, work);
  }

  /** Returns `undefined` if the turn never began. */
  async run(request: TurnRequest, hooks: TurnHooks): Promise<TurnResult | undefined> {
    const controller = new AbortController();
    const slot = await this.#slots.acquire(controller.signal, request.origin.depth);
    const { record } = hooks;
    const abort = (reason: string) => controller.abort(reason);
    try {
      if (this.#stopped || this.isOverBudget || record.isStopped) return undefined;
      this.#running.add(controller);
      record.abort = abort;
      const instructions = this.#readInstructionsAhead(request);
      if (!(await this.#beginCounted(() => hooks.begin(abort)))) return undefined;
      record.update({ state: "working", beganAt: Date.now(), note: undefined });
      const finish = await this.#work(request, hooks, { controller, slot, instructions });
      record.finish(finish);
      this.options.onTurn?.(request, finish);
      return finish;
    } finally {
      record.abort = undefined;
      this.#running.delete(controller);
      slot.release();
    }
  }

  /** Starts no more turns, and resolves when the running ones have ended. */
  async drain(): Promise<void> {
    this.#stopped = true;
    await retryUntil(async () => this.#running.size === 0, { backoff: fixedDelay(100) });
  }

  /** Aborts the running turns, and starts no more. */
  stop(reason = SHUTDOWN_REASON): void {
    this.#stopped = true;
    for (const turn of this.#running) turn.abort(reason);
  }

  /** Starts the first attempt at once, so that it overlaps with the request that begins the turn. */
  #readInstructionsAhead({ biome }: TurnRequest): RunningTurn["instructions"] {
    const read = async () => this.options.instructions?.(biome);
    const [first, startedAt] = [read(), Date.now()];
    first.catch(() => {});
    return (retries) => (retries === 0 && Date.now() - startedAt < MAX_INSTRUCTIONS_AGE_MS ? first : read());
  }

  /** The turn is counted first, so that several which begin at once cannot pass the budget together. */
  async #beginCounted(begin: () => Promise<boolean>): Promise<boolean> {
    const at = Date.now();
    this.#meter?.add({ turns: 1 }, undefined, at);
    let hasBegun = false;
    try {
      hasBegun = await begin();
      return hasBegun;
    } finally {
      if (!hasBegun) this.#meter?.add({ turns: -1 }, undefined, at);
    }
  }

  async #work(
    request: TurnRequest,
    hooks: TurnHooks,
    { controller, slot, instructions: readInstructions }: RunningTurn,
  ): Promise<TurnResult> {
    const { record, attachesArtifacts, maxBytes } = hooks;
    const { backend, timeoutSeconds, openTools, activity, onError } = this.options;
    const { signal } = controller;
    const ended = new AbortController();
    function send(output: BackendOutput): void {
      record.addOutput(output);
      hooks.send(output);
    }
    function pause<T>(wait: () => Promise<T>): Promise<T> {
      hooks.send({ type: "progress", text: APPROVAL_NOTE });
      return slot.releaseDuring(wait);
    }
    const approve = async (action: ApprovalRequest, withdrawn = signal) =>
      activity?.approvals.request(record, action, {
        signal: AbortSignal.any([signal, ended.signal, withdrawn]),
        pause,
      }) ?? false;
    let bytes = 0;
    function fits(output: string): boolean {
      bytes += Buffer.byteLength(output);
      if (bytes > maxBytes) controller.abort(outputLimitReason(maxBytes));
      return bytes <= maxBytes;
    }
    const files = new TurnAttachments(
      (file) => hooks.attach(file, AbortSignal.any([signal, ended.signal])),
      record,
    );
    function onOutput(output: BackendOutput): void {
      if (fits(countedText(output))) send(attachesArtifacts ? files.takeFrom(output) : output);
    }
    const timeoutReason = `The turn passed its time limit of ${timeoutSeconds} seconds.`;
    const cancelTimeout = timeoutSeconds
      ? setAwakeTimeout(
          () => controller.abort(timeoutReason),
          1000 * timeoutSeconds,
          () => record.summary.state === "needs-approval",
        )
      : undefined;
    const opened = openTools?.(request, { signal, slot, trace: record });
    let finish: TurnResult;
    try {
      const { text: instructions = "", anima } =
        (await withRetry(readInstructions, { ...INSTRUCTIONS_RETRY, signal })) ?? {};
      record.update({ anima });
      signal.throwIfAborted();
      finish = await backend.runTurn(
        Object.assign({}, request, {
          instructions,
          files: request.files.map((file) => ({ ...file, read: () => file.read(signal) })),
        }),
        { signal, send: onOutput, tools: opened?.tools, attach: files.attach, trace: record, approve },
      );
      fits(finish.text ?? "");
      await files.finish();
    } catch (error) {
      const isTurnError = [TurnError, UnreadableFileError, LimitError].some((each) => error instanceof each);
      if (!isTurnError && !signal.aborted) onError(error);
      finish = { state: "failed", reason: isTurnError ? formatError(error) : reasonFor(error) };
    }
    cancelTimeout?.();
    ended.abort(TURN_ENDED);
    await files.idle();
    const halted = opened?.close();
    if (halted) finish = { ...finish, state: "failed", reason: halted };
    return signal.aborted ? { state: "failed", reason: String(signal.reason) } : finish;
  }
}

function reasonFor(error: unknown): string {
  const full = hasCause(error, (cause) => ["ENOSPC", "EDQUOT", "EFBIG"].includes(Reflect.get(cause, "code")));
  return full ? DISK_FULL_REASON : "The runner could not do this turn. Its log has the cause.";
}

function countedText(output: BackendOutput): string {
  if (output.type === "artifact") return JSON.stringify(output.artifact);
  return output.type === "text" ? output.text : "";
}
