import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { type Offer, offerSchema, type Roster } from "@/lib/a2a/model/runners";
import { MOST_AT_ONCE, type News, type Verdict, verdictSchema } from "@/lib/a2a/model/work";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { LIMITS } from "@/lib/protocol/limits";
import type { PostWork, Presence } from "../presence";
import { DISK_FULL, type Turns } from "../turns";
import { isRefusal, pauseAfter, Reporter } from "./reporter";
import { TurnRecords } from "./turn-records";

const WAIT_SECONDS = 20;

const RESULT_LOST =
  "The console has no result for this turn, and its runner has kept none. It may have been restored from a backup.";

const claimedSchema = z.object({ turns: z.array(offerSchema), enabled: z.boolean() });
const verdictsSchema = z.object({ verdicts: z.array(verdictSchema) });

type Options = {
  post: PostWork;
  presence: Presence;
  journal: SqliteStore;
  turns: Turns;
  onError(error: unknown): void;
  onNotice?(text: string): void;
};

/** Claims an agent's A2A tasks from a console and reports their results. It listens on no port. */
export class TaskDoor {
  readonly #reporter: Reporter;
  readonly #patience = new AbortController();
  readonly #records: TurnRecords;
  /** Keyed by task id and lease. */
  readonly #underWay = new Map<string, Promise<void>>();
  #claiming = new AbortController();
  #stopped = false;

  constructor(readonly options: Options) {
    const post = async (reports: unknown) =>
      verdictsSchema.parse(await options.post("report", { reports })).verdicts;
    this.#records = new TurnRecords(options.journal, options.presence);
    this.#reporter = new Reporter({ ...options, post, patience: this.#patience.signal });
  }

  get hasUnsent(): boolean {
    return this.#reporter.hasUnsent;
  }

  /** Resends saved results, and makes a first claim without waiting. Returns whether the endpoint is on. */
  async connect(): Promise<{ enabled: boolean }> {
    const { presence } = this.options;
    await this.#reporter.resend(
      presence.roster.working.flatMap((turn) => this.#records.resultOf(turn) ?? []),
    );
    await this.#reporter.recover();
    // `restarted` fails the turns that an earlier run under this name began and left without a result.
    const claimed = await this.#claim({ wait: 0, restarted: true });
    presence.onRoster = (roster) => this.#endForgotten(roster);
    return claimed;
  }

  /** Claims tasks until stopped. It retries while the console is down, and rejects on a permanent refusal. */
  async run(): Promise<void> {
    for (let failures = 0; !this.#stopped; ) {
      try {
        await (this.options.turns.free > 0 ? this.#claim({ wait: WAIT_SECONDS }) : this.#awaitSlot());
        failures = 0;
      } catch (error) {
        if (this.#stopped) return;
        if (isRefusal(error)) throw error;
        this.options.onError(error);
        await sleep(pauseAfter(failures++));
      }
    }
  }

  /** Resolves once each turn that was under way has been reported, or kept in the journal. */
  async stop(partingMs: number): Promise<void> {
    this.#stopped = true;
    this.#claiming.abort();
    const timer = setTimeout(() => this.#patience.abort(), partingMs);
    await Promise.all(this.#underWay.values());
    clearTimeout(timer);
  }

  /** Ends the turns that a restored console lists as working, though they finished after its backup. */
  #endForgotten({ working }: Roster): void {
    for (const { taskId, lease, n } of this.#stopped ? [] : working) {
      this.#track({ taskId, lease }, () => {
        const news: News = { type: "finish", state: "failed", reason: RESULT_LOST };
        const failure = { taskId, lease, n: n + 1, news };
        return this.#reporter.resend(this.#records.resultOf({ taskId, lease }) ?? [failure]);
      });
    }
  }

  #track({ taskId, lease }: Pick<Offer, "taskId" | "lease">, work: () => Promise<void>): void {
    const key = `${taskId} ${lease}`;
    if (this.#underWay.has(key)) return;
    const ended = work()
      .catch(this.options.onError)
      .finally(() => this.#underWay.delete(key));
    this.#underWay.set(key, ended);
  }

  async #awaitSlot(): Promise<void> {
    const freed = await new Promise<boolean>((resolve) => {
      const timer = setTimeout(resolve, 1000 * WAIT_SECONDS, false).unref();
      this.options.turns.onFree = () => {
        clearTimeout(timer);
        resolve(true);
      };
    });
    // Sealed messages may fill every slot, so send an empty report to show that this runner is online.
    if (!freed) await this.options.post("report", { reports: [] });
  }

  async #claim(how: { wait: number; restarted?: boolean }): Promise<{ enabled: boolean }> {
    const { post, presence, turns } = this.options;
    const max = Math.max(1, Math.min(MOST_AT_ONCE, turns.free));
    this.#claiming = new AbortController();
    const answer = await post("claim", { runner: presence.name, max, ...how }, this.#claiming.signal);
    const claimed = claimedSchema.parse(answer);
    for (const turn of this.#stopped ? [] : claimed.turns) this.#track(turn, () => this.#take(turn));
    // Yield, so that each new turn takes its slot before the free slots are counted again.
    await new Promise(setImmediate);
    return claimed;
  }

  async #take(turn: Offer): Promise<void> {
    // The context's next turn waits for this one's result to be recorded, but not for it to be delivered.
    const { reported } = await this.options.turns.inOrder(turn.contextId, async () => {
      const substitute = this.#records.substituteFor(turn);
      return substitute ? { reported: this.#report(turn, substitute) } : this.#run(turn);
    });
    await reported;
  }

  /** Reports a saved result or a failure, in place of running the turn. */
  async #report(turn: Offer, news: News[]): Promise<void> {
    if ((await this.#reporter.send(turn, { type: "start" })) === "stop") return;
    this.options.onNotice?.(`Task ${turn.taskId} was requeued by a restored backup, and is not run again.`);
    await Promise.all(news.map((each) => this.#reporter.send(turn, each)));
  }

  async #run(turn: Offer): Promise<{ reported?: Promise<unknown> }> {
    let cancel = () => {};
    let cancelled = false;
    let heartbeat: NodeJS.Timeout | undefined;
    let awaited: Promise<Verdict> | undefined;
    const report = (news: News) => {
      const verdict = this.#reporter.send(turn, news);
      // An event that is merged into an earlier report shares its verdict, which needs only one listener.
      if (verdict !== awaited) void verdict.then((each) => each === "stop" && cancel());
      awaited = verdict;
    };
    const finish = await this.options.turns.run(turn, {
      room: LIMITS.outputBytes,
      send: report,
      begin: async (abort) => {
        if ((await this.#reporter.send(turn, { type: "start" })) === "stop") return false;
        if (!this.#records.begin(turn)) abort(DISK_FULL);
        cancel = () => {
          cancelled = true;
          abort("The task was cancelled.");
        };
        heartbeat = setInterval(() => report({ type: "alive" }), turn.heartbeatMs);
        return true;
      },
    });
    clearInterval(heartbeat);
    if (!finish) return {};
    const reported = this.#reporter.send(turn, { type: "finish", ...finish });
    if (!cancelled || finish.state !== "failed") this.#records.keep(turn, this.#reporter.resultsOf(turn));
    return { reported };
  }
}
