import { setTimeout as sleep } from "node:timers/promises";
import type { News, Report, Turn, Verdict } from "@/lib/a2a/model/work";
import { ConsoleError } from "@/lib/network/console-request";

/** In characters. Even as JSON at its longest, a request stays under the console's limit. */
const LARGEST_TEXT = 128 * 1024;
const LARGEST_REQUEST = 512 * 1024;
const MOST_REPORTS = 500;
const LONGEST_PAUSE_MS = 3000;

type Queued = { report: Report; heard: ((verdict: Verdict) => void)[] };

export const pauseAfter = (failures: number): number => Math.min(LONGEST_PAUSE_MS, 50 * 2 ** failures);

/** The console has said no, and would again. */
export const isRefusal = (error: unknown): boolean =>
  error instanceof ConsoleError && error.status < 500 && error.status !== 429;

const sizeOf = ({ news }: Report): number =>
  "artifact" in news ? JSON.stringify(news).length : "text" in news ? (news.text?.length ?? 0) : 0;

/** Carries all turns' news to the console, in order, many at a time, and again until it has been taken. */
export class Reporter {
  readonly #queue: Queued[] = [];
  /** Each turn's last report that has not left yet. More news of the same kind joins it. */
  readonly #open = new Map<Turn, Queued>();
  #count = 0;
  #sending = false;

  constructor(
    readonly post: (reports: Report[]) => Promise<Verdict[]>,
    readonly onError: (error: unknown) => void,
    /** Once it is aborted, nothing is tried again. */
    readonly patience: AbortSignal,
  ) {}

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
      this.#queue.push(queued);
      this.#open.set(turn, queued);
      if (!this.#sending) void this.#drain();
    });
  }

  async #drain(): Promise<void> {
    this.#sending = true;
    while (this.#queue.length > 0) {
      await new Promise(setImmediate);
      const group = this.#takeGroup();
      const verdicts = await this.#deliver(group.map(({ report }) => report));
      for (const [index, { heard }] of group.entries())
        for (const hear of heard) hear(verdicts[index] ?? "stop");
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
    for (let failures = 0; ; failures++) {
      try {
        return await this.post(reports);
      } catch (error) {
        this.onError(error);
        if (isRefusal(error) || this.patience.aborted) return [];
        await sleep(pauseAfter(failures), undefined, { signal: this.patience }).catch(() => {});
      }
    }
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
