import type { Readable } from "node:stream";
import type { TurnContext } from "../../backend";
import type { Program } from "./process-tree";

const MAX_LINE_LENGTH = 2000;
/** The console gets only the head and the tail of a long log. The tail is what explains a crash. */
const HEAD_LENGTH = 32 * 1024;
const TAIL_LENGTH = 32 * 1024;

const TRUNCATION_NOTICE = "[Lines are left out here. The runner's terminal has them all.]";

/** Emits whole lines only, because a secret split between two chunks could get past the guard. */
export function readLogLines(stream: Readable, { onLog }: Program, onLines: (lines: string[]) => void): void {
  let unfinished = "";
  function onText(text: string): void {
    const lines = (unfinished + text).split(/[\r\n]+/).map((line) => line.slice(0, MAX_LINE_LENGTH));
    unfinished = lines.pop() ?? "";
    const written = lines.filter((line) => line.trim() !== "");
    if (written.length > 0) onLines(written);
  }
  stream.setEncoding("utf8");
  if (onLog) stream.on("data", onLog);
  stream.on("data", onText).on("close", () => onText("\n"));
}

/** One turn's standard error. Only the owner sees it: it is never in a reply or a failure's reason. */
export class TurnLog {
  #sent = 0;
  #tail = "";

  constructor(
    readonly send: TurnContext["send"],
    readonly program: Program,
  ) {}

  add(lines: string[]): void {
    const text = lines.join("\n");
    if (this.#sent + text.length <= HEAD_LENGTH) this.send({ type: "log", text });
    else this.#tail = `${this.#tail}\n${text}`.slice(-TAIL_LENGTH);
    this.#sent += text.length;
    if (this.program.stderrProgress) this.send({ type: "progress", text: lines.at(-1)?.trim() ?? "" });
  }

  end(): void {
    const text =
      this.#tail.length < TAIL_LENGTH ? this.#tail.slice(1) : `${TRUNCATION_NOTICE}\n${this.#tail}`;
    if (text) this.send({ type: "log", text });
  }
}
