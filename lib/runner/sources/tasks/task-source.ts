import { once } from "node:events";
import { readDepth } from "@/lib/a2a/task/depth";
import { partsAsText } from "@/lib/a2a/task/prompt";
import { MAX_TURNS_PER_CLAIM, type ReportVerdict, type WorkerEvent } from "@/lib/a2a/task/worker-protocol";
import { type LinkedReport, type RunnerRoster, runnerApi, type TurnOffer } from "@/lib/api/runners";
import { withTurnNumber } from "@/lib/client/activity/turn";
import { filesInParts } from "@/lib/client/files/task-files";
import { withRetry } from "@/lib/network/retry";
import { raceTimeout } from "@/lib/network/timeout";
import { LIMITS } from "@/lib/protocol/limits";
import { TASK_CANCELLED_REASON } from "../../backend";
import { DISK_FULL_REASON, SHUTDOWN_REASON } from "../../scheduler";
import { InFlightWork, type SourceContext, type TurnSource } from "../../source";
import { createTaskAttacher } from "./attach";
import { CONSOLE_RETRY_OPTIONS, TaskReporter } from "./reporter";
import { failureEvent, TurnJournal, turnKey } from "./turn-journal";

const WAIT_SECONDS = 20;
/** With an event stream, a runner that has just had work still long-polls for this long, which is quicker. */
const LINGER_SECONDS = 2;

const RESULT_LOST = failureEvent(
  "The console has no result for this turn, and its runner has kept none. It may have been restored from a backup.",
);

/** Claims an agent's A2A tasks from a console and reports their results. It listens on no port. */
export class TaskSource implements TurnSource {
  /** Whether the agent's A2A endpoint was on at the last claim. */
  isEndpointOn = false;
  readonly #reporter: TaskReporter;
  readonly #records: TurnJournal;
  readonly #inFlight: InFlightWork;
  readonly #isResumable: boolean;
  #claiming = new AbortController();
  readonly #stopping = new AbortController();
  /** Aborted when tasks may be waiting. Each claim replaces it. */
  #mayHaveWork = new AbortController();

  constructor(readonly options: SourceContext) {
    const post = (reports: LinkedReport[]) => this.#report(reports);
    this.#inFlight = new InFlightWork(options.onError);
    this.#records = new TurnJournal(options.journal, options.presence);
    this.#isResumable = options.scheduler.options.backend.isResumable === true;
    const firstNumber = this.#isResumable ? Date.now() : 0;
    this.#reporter = new TaskReporter({
      ...options,
      post,
      firstNumber,
      signal: this.#inFlight.giveUp.signal,
    });
  }

  get hasUnsent(): boolean {
    return this.#reporter.hasUnsent;
  }

  /** Resends saved results, and makes a first claim without waiting. */
  async start(): Promise<void> {
    const { presence, events, agentName } = this.options;
    const results = presence.roster.working.flatMap((turn) => this.#records.resultOf(turn) ?? []);
    await this.#reporter.resend(results);
    await this.#reporter.recover();
    for (const turn of this.#records.keptOffers)
      this.#inFlight.start(
        turnKey(turn),
        async () => void (await (await this.#run(turn, { resumed: true })).reported),
      );
    // `restarted` fails the turns that an earlier run under this name began and left without a result.
    await this.#claim({ wait: 0, restarted: !this.#isResumable });
    const wake = () => this.#mayHaveWork.abort();
    presence.onRoster = (roster) => {
      if (roster.hasQueued && !roster.paused) wake();
      this.#endForgotten(roster);
    };
    // If the console refuses this runner for good, a claim finds that out.
    presence.onHeartbeatError = wake;
    const unsubscribe = events.subscribe((event) => {
      if (!events.covers(agentName) || (event.type === "queued" && event.agent === agentName)) wake();
    });
    this.#stopping.signal.addEventListener("abort", () => {
      unsubscribe();
      wake();
    });
  }

  /** Claims tasks until stopped. It retries while the console is down, and rejects on a permanent refusal. */
  async run(): Promise<void> {
    const { scheduler, onError } = this.options;
    const { signal } = this.#stopping;
    const round = () => (scheduler.freeSlots > 0 ? this.#claimWhenDue() : this.#awaitSlot());
    try {
      while (!signal.aborted)
        await withRetry(round, { ...CONSOLE_RETRY_OPTIONS, signal, onRetry: (error) => onError(error) });
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  async stop(graceMs: number): Promise<void> {
    this.#stopping.abort();
    this.#claiming.abort();
    await this.#inFlight.drain(graceMs);
  }

  /** Ends the turns that a restored console lists as working, though they finished after its backup. */
  #endForgotten({ working }: RunnerRoster): void {
    if (this.#stopping.signal.aborted) return;
    for (const { taskId, lease, n } of working) {
      const failure = { taskId, lease, n: n + 1, news: RESULT_LOST };
      const resend = () => this.#reporter.resend(this.#records.resultOf(failure) ?? [failure]);
      this.#inFlight.start(turnKey(failure), resend);
    }
  }

  /** With an event stream, an idle runner makes no request. Without one, it long-polls. */
  async #claimWhenDue(): Promise<void> {
    const { events, agentName } = this.options;
    const { signal } = this.#mayHaveWork;
    if (!events.covers(agentName)) await this.#claim({ wait: WAIT_SECONDS });
    else if (signal.aborted) await this.#claim({ wait: LINGER_SECONDS });
    else await once(signal, "abort");
  }

  async #awaitSlot(): Promise<void> {
    const slot = new Promise<void>((resolve) => {
      this.options.scheduler.onFree = resolve;
    });
    await raceTimeout(1000 * WAIT_SECONDS, slot);
  }

  async #report(reports: LinkedReport[]): Promise<ReportVerdict[]> {
    const { api, agentName } = this.options;
    return (await api(runnerApi.report, { name: agentName, body: { reports } })).verdicts;
  }

  async #claim(params: { wait: number; restarted?: boolean }): Promise<void> {
    const { api, agentName, presence, scheduler } = this.options;
    const max = Math.max(1, Math.min(MAX_TURNS_PER_CLAIM, scheduler.freeSlots));
    this.#claiming = new AbortController();
    const body = { runner: presence.name, max, inputModes: scheduler.options.backend.inputModes, ...params };
    this.#mayHaveWork = new AbortController();
    const request = { name: agentName, body, signal: this.#claiming.signal };
    const claimed = await api(runnerApi.claim, request).catch((error: unknown) => {
      this.#mayHaveWork.abort();
      throw error;
    });
    if (claimed.turns.length > 0) this.#mayHaveWork.abort();
    this.isEndpointOn = claimed.enabled;
    if (this.#stopping.signal.aborted) return;
    for (const turn of claimed.turns) this.#inFlight.start(turnKey(turn), () => this.#handleOffer(turn));
    // Yield, so that each new turn takes its slot before the free slots are counted again.
    await new Promise(setImmediate);
  }

  async #handleOffer(turn: TurnOffer): Promise<void> {
    // The context's next turn waits for this one's result to be recorded, but not for it to be delivered.
    const { reported } = await this.options.scheduler.runInOrder(turn.contextId, async () => {
      const substitute = this.#records.substituteFor(turn);
      return substitute ? { reported: this.#reportWithoutRunning(turn, substitute) } : this.#run(turn);
    });
    await reported;
  }

  /** Reports a saved result or a failure, in place of running the turn. */
  async #reportWithoutRunning(turn: TurnOffer, events: WorkerEvent[]): Promise<void> {
    if ((await this.#reporter.send(turn, { type: "start" })) === "stop") return;
    this.options.onNotice?.(`Task ${turn.taskId} was requeued by a restored backup, and is not run again.`);
    await Promise.all(events.map((each) => this.#reporter.send(turn, each)));
  }

  async #run(turn: TurnOffer, { resumed = false } = {}): Promise<{ reported?: Promise<unknown> }> {
    let cancel = () => {};
    let cancelled = false;
    let heartbeat: NodeJS.Timeout | undefined;
    let awaited: Promise<ReportVerdict> | undefined;
    const report = (event: WorkerEvent) => {
      const verdict = this.#reporter.send(turn, event);
      // An event that is merged into an earlier report shares its verdict, which needs only one listener.
      if (verdict !== awaited) void verdict.then((each) => each === "stop" && cancel());
      awaited = verdict;
    };
    const { api, scheduler, journal, agentName } = this.options;
    const id = withTurnNumber(turn.taskId, turn.number ?? 1);
    const agent = journal.identity.name;
    const record = scheduler.openRecord({
      id,
      agent,
      source: "task",
      from: turn.callerLabel,
      biome: agentName === agent ? undefined : agentName,
      prompt: partsAsText(turn.parts),
    });
    const origin = { id, depth: readDepth(turn.parts), teams: [], caller: turn.caller ?? "" };
    const finish = await scheduler.run(
      { origin, files: filesInParts(api, turn.taskId, turn.parts), ...turn },
      {
        record,
        maxBytes: LIMITS.outputBytes,
        send: report,
        attach: createTaskAttacher(api, { agent: agentName, task: turn.taskId }, report),
        begin: async (abort) => {
          // The offer lapses, and the task is offered again after the pause.
          if (this.options.presence.roster.paused && !resumed) return false;
          this.options.presence.onTaskStart();
          if (!resumed && (await this.#reporter.send(turn, { type: "start" })) === "stop") return false;
          if (!(await this.#records.begin(turn))) abort(DISK_FULL_REASON);
          if (this.#isResumable) this.#records.keepOffer(turn);
          cancel = () => {
            cancelled = true;
            abort(TASK_CANCELLED_REASON);
          };
          heartbeat = setInterval(() => report({ type: "alive" }), turn.heartbeatMs);
          return true;
        },
      },
    );
    clearInterval(heartbeat);
    if (!finish) scheduler.options.activity?.abandon(record);
    const isLeftToNextRun = this.#isResumable && finish?.reason === SHUTDOWN_REASON;
    if (!finish || isLeftToNextRun) return {};
    const reported = this.#reporter.send(turn, { type: "finish", ...finish });
    if (!cancelled || finish.state !== "failed")
      await this.#records.saveResult(turn, this.#reporter.resultsOf(turn));
    if (this.#isResumable) this.#records.forgetOffer(turn);
    return { reported };
  }
}
