import type { News, Report, Turn, Verdict } from "@/lib/a2a/model/work";
import { ConsoleError } from "@/lib/network/console-request";
import { sleep } from "@/lib/network/pacing";
import type { Spool } from "./spool";

/** In characters. Even as JSON at its longest, it fits a request. */
const LARGEST_TEXT = 128 * 1024;
/** In bytes, and under the 1 MiB that nginx takes by default. */
const LARGEST_REQUEST = 900 * 1024;
const MOST_REPORTS = 500;
const LONGEST_PAUSE_MS = 3000;

type Queued = { report: Report; heard: ((verdict: Verdict) => void)[] };

export const pauseAfter = (failures: number): number => Math.min(LONGEST_PAUSE_MS, 50 * 2 ** failures);

/** The console has said no, and would again. */
export const isRefusal = (error: unknown): boolean =>
  error instanceof ConsoleError && error.byConsole && error.status < 500 && error.status !== 429;

const sizeOf = (report: Report): number => Buffer.byteLength(JSON.stringify(report));

const turnKey = ({ taskId, lease }: Report): string => `${taskId} ${lease}`;

type Options = {
  post(reports: Report[]): Promise<Verdict[]>;
  onError(error: unknown): void;
  /** Once it is aborted, nothing is tried again. */
  patience: AbortSignal;
  spool?: Spool;
};

/** Carries all turns' news to the console, in order, many at a time, and again until it has been taken. */
export class Reporter {
  readonly #queue: Queued[] = [];
  /** Each turn's last report that has not left yet. More news of the same kind joins it. */
  readonly #open = new Map<Turn, Queued>();
  /** Those that were given up on, and all that followed them, since a reply must have no hole. */
  readonly #unsent: Report[] = [];
  #count = 0;
  #sending = false;

  constructor(readonly options: Options) {}

  /** Sends what earlier runs could not. */
  async recover(): Promise<void> {
    await this.options.spool?.empty((reports) =>
      Promise.all(reports.map((report) => new Promise((heard) => this.#enqueue({ report, heard: [heard] })))),
    );
  }

  /** Resolves when the console has the news, and never rejects. */
  send(turn: Turn, news: News): Promise<Verdict> {
    const text = news.type === "text" || news.type === "finish" ? (news.text ?? "") : "";
    if (text.length > LARGEST_TEXT) {
      for (let start = 0; start < text.length; start += LARGEST_TEXT)
        void this.send(turn, { type: "text", text: text.slice(start, start + LARGEST_TEXT) });
      return this.send(turn, news.type === "finish" ? { ...news, text: undefined } : { type: "alive" });
    }
    return new Promise((heard) => {
      const last = this.#open.get(turn);
      const joined = last && join(last.report.news, news);
      if (joined) {
        last.report.news = joined;
        last.heard.push(heard);
        return;
      }
      const queued = {
        report: { taskId: turn.taskId, lease: turn.lease, n: ++this.#count, news },
        heard: [heard],
      };
      this.#open.set(turn, queued);
      this.#enqueue(queued);
    });
  }

  #enqueue(queued: Queued): void {
    this.#queue.push(queued);
    if (!this.#sending) void this.#drain();
  }

  async #drain(): Promise<void> {
    this.#sending = true;
    while (this.#queue.length > 0) {
      await new Promise(setImmediate);
      const group = this.#takeGroup();
      const lost = new Set(this.#unsent.map(turnKey));
      const sound: Report[] = [];
      for (const { report } of group) (lost.has(turnKey(report)) ? this.#unsent : sound).push(report);
      const verdicts = await this.#deliver(sound);
      if (this.options.spool?.inUse) await this.#spool([]);
      for (const { report, heard } of group)
        for (const hear of heard) hear(verdicts[sound.indexOf(report)] ?? "stop");
    }
    this.#sending = false;
  }

  #takeGroup(): Queued[] {
    this.#open.clear();
    let size = 0;
    const end = this.#queue.findIndex(({ report }, index) => {
      size += sizeOf(report);
      return index > 0 && (size > LARGEST_REQUEST || index === MOST_REPORTS);
    });
    return this.#queue.splice(0, end < 0 ? this.#queue.length : end);
  }

  async #deliver(reports: Report[]): Promise<Verdict[]> {
    const { post, onError, patience } = this.options;
    for (let failures = 0; ; failures++) {
      try {
        return await post(reports);
      } catch (error) {
        onError(error);
        await this.#spool(reports);
        if (isRefusal(error) || patience.aborted) break;
        await sleep(pauseAfter(failures), patience);
      }
    }
    this.#unsent.push(...reports);
    return [];
  }

  async #spool(underWay: Report[]): Promise<void> {
    // A report that is on disk must not grow.
    this.#open.clear();
    const waiting = [...this.#unsent, ...underWay, ...this.#queue.map(({ report }) => report)];
    // A turn whose start was never accepted has not run, and is better offered again.
    const kept = waiting.filter(({ news }) => news.type !== "start" && news.type !== "alive");
    await this.options.spool?.keep(kept).catch(this.options.onError);
  }
}

function join(earlier: News, later: News): News | undefined {
  if (later.type === "alive") return earlier;
  if (earlier.type === "progress" && later.type === "progress") return later;
  if (earlier.type !== "text" || later.type !== "text") return undefined;
  return earlier.text.length + later.text.length > LARGEST_TEXT
    ? undefined
    : { type: "text", text: earlier.text + later.text };
}
