import { setTimeout as sleep } from "node:timers/promises";
import { findLine } from "@/lib/a2a/calling/discover";
import { cancelTask, getTask, type Line, sendMessage, type Thread } from "@/lib/a2a/calling/line";
import { MAX_SENDS, PollPacer, retryPause } from "@/lib/a2a/calling/pacing";
import type { Reading } from "@/lib/a2a/calling/reading";
import { type Access, PeerError } from "@/lib/a2a/calling/transport";
import { CODES } from "@/lib/a2a/dialects/errors";
import { type GuardedParts, guardParts } from "@/lib/a2a/guards/outbound";
import { isSettled } from "@/lib/a2a/model/events";
import type { Part } from "@/lib/a2a/model/message";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { assertMayForward, PolicyDeniedError } from "@/lib/protocol/permissions";
import type { AgentPolicy } from "@/lib/protocol/policy";
import { type Assignment, type Backend, type Finish, TurnError, type Workbench } from "../backend";

const SHELF = "a2a contexts";
/** Matches how long a console waits for a silent worker. */
const SILENCE_MS = 3_600_000;
const POLL_TIMEOUT_MS = 60_000;
const CANCEL_MS = 3000;
/** In characters. It fits the legacy plugin's 64 KiB for a request. */
const MAX_RECAP_LENGTH = 16_000;

/** How a peer says that a context has had too many turns. A Hermes Agent allows five by default. */
const CONTEXT_FULL =
  /anti-loop|new (context|conversation)|\b(turns?|messages) (limit|cap)|(exceeded|limit of|too many|max\w*) (\d+ )?turns/i;
const TELLS_OF_CHANGE = /guard|redact|withh[eo]ld|truncat/i;
/** The codes with which peers reject a task or context id that has ended or that they have forgotten. */
const STALE_ID: unknown[] = [
  CODES.TASK_NOT_FOUND,
  CODES.UNSUPPORTED_OPERATION,
  CODES.INVALID_PARAMS,
  CODES.INVALID_REQUEST,
];

type Options = { access: Access; journal: SqliteStore; policy(): Promise<AgentPolicy> };

/** The peer's ids for one of our contexts. `rejected` means that it rejected the last message there. */
type StoredThread = Thread & { rejected?: boolean };

/** Forwards each turn to another A2A agent. That agent has its own instructions, so the Anima is not sent. */
export function a2aBackend(url: string, { access, journal, policy }: Options): Backend {
  const pacer = new PollPacer();

  /** Sends the turn and polls its task. If the peer rejects the stored thread, retries in a new one. */
  async function converse(
    assignment: Assignment,
    workbench: Workbench,
  ): Promise<Reading & { notice: string }> {
    const attempt = { ...access, signal: workbench.signal };
    const key = `${url} ${assignment.contextId}`;
    let line = await whileRateLimited(workbench, () => findLine(url, attempt));
    let thread = journal.get<StoredThread>(SHELF, key) ?? {};
    for (let restarted = false; ; restarted = true) {
      const { parts, ...taken } = guardParts(partsOf(assignment, restarted));
      let first: Reading;
      try {
        ({ line, reading: first } = await whileRateLimited(workbench, () =>
          sendMessage(line, parts, thread, attempt),
        ));
      } catch (error) {
        if (!(thread.taskId ?? thread.contextId) || !isStaleThread(error)) throw error;
        thread = thread.taskId ? { contextId: thread.contextId } : {};
        continue;
      }
      const contextId = first.contextId ?? thread.contextId;
      // Forget the task id now: its question has been answered, even if this turn fails later.
      journal.put(SHELF, key, { contextId });
      const last = await follow(line, first, { access, pacer }, workbench);
      const rejected = last.state === "rejected";
      // A second rejection in a row also counts as a full context, whatever its text says.
      if (rejected && thread.contextId && (thread.rejected || CONTEXT_FULL.test(last.note))) {
        thread = {};
        continue;
      }
      const taskId = last.state === "input-required" ? last.taskId : undefined;
      journal.put(SHELF, key, { contextId: last.contextId ?? contextId, taskId, rejected });
      return { ...last, notice: noticeOf(taken) };
    }
  }

  async function pass(assignment: Assignment, workbench: Workbench): Promise<Finish> {
    const { biome } = assignment;
    if (biome) assertMayForward(await policy(), { kind: "biome", name: biome }, { kind: "public" });
    const { state, reply, artifacts, note, notice } = await converse(assignment, workbench);
    if (reply) workbench.send({ type: "text", text: reply });
    for (const artifact of artifacts) workbench.send({ type: "artifact", artifact });
    const withNotice = (said: string) => [said, notice].filter(Boolean).join("\n\n");
    if (state === "input-required") return { state, text: withNotice(note) };
    if (state !== "completed") {
      const reason = withNotice(note || `The other agent's task was ${state}.`);
      return { state: state === "rejected" ? state : "failed", reason };
    }
    if (!assignment.from) return { state, reason: withNotice(note) || undefined };
    // A sealed reply has no status message, so notices of redaction or truncation follow its text.
    const changes = withNotice(TELLS_OF_CHANGE.test(note) ? note : "");
    return { state, text: changes ? `\n\n${changes}` : undefined };
  }

  return {
    take: (assignment, workbench) =>
      pass(assignment, workbench).catch((error: unknown) => {
        if (error instanceof PolicyDeniedError)
          throw new TurnError(`The turn could not be passed on. ${error.message}`);
        throw error instanceof PeerError
          ? new TurnError(`The upstream agent failed. ${error.message}`)
          : error;
      }),
  };
}

/** The peer returns these errors before it accepts the message, so resending is safe. */
function isStaleThread(error: unknown): boolean {
  if (!(error instanceof PeerError)) return false;
  const { code, status, message } = error;
  if (STALE_ID.includes(code)) return true;
  return code === undefined
    ? [400, 404, 409].includes(status ?? 0)
    : !error.passing && CONTEXT_FULL.test(message);
}

/** With `recap`, earlier turns are prepended, because the peer's new context does not have them. */
function partsOf({ prompt, parts, history }: Assignment, recap: boolean): Part[] {
  const files = parts.filter((part) => part.raw !== undefined || part.url !== undefined);
  const earlier: string[] = [];
  let room = recap ? MAX_RECAP_LENGTH : 0;
  for (const { role, text } of history.toReversed()) {
    room -= text.length + 1;
    if (room < 0) break;
    earlier.unshift(`[${role === "agent" ? "You answered" : "You were sent"}:]\n${text}`);
  }
  const text =
    earlier.length > 0
      ? ["[This continues a conversation.]", ...earlier, `[The new message:]\n${prompt}`].join("\n\n")
      : prompt;
  return [{ text }, ...files];
}

function noticeOf({ redacted, withheld }: Omit<GuardedParts, "parts">): string {
  const taken = [...redacted, ...withheld.map((name) => `the file ${name}`)].join(", ");
  return taken && `[The agent's guard took credentials out of your message before passing it on (${taken}).]`;
}

/** Only a 429 is retried, because it proves that the request was not processed. */
async function whileRateLimited<T>({ signal }: Workbench, request: () => Promise<T>): Promise<T> {
  for (let tries = 0; ; tries++) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof PeerError && error.status === 429)) throw error;
      const pause = retryPause(error, tries);
      if (tries === MAX_SENDS || pause > SILENCE_MS) throw error;
      await sleep(pause, undefined, { signal });
    }
  }
}

async function follow(
  line: Line,
  first: Reading,
  { access, pacer }: { access: Access; pacer: PollPacer },
  { signal, send }: Workbench,
): Promise<Reading> {
  let reading = first;
  // Sums the delays instead of reading the clock, so that a suspend does not count as the peer's silence.
  let silentMs = 0;
  let retryMs = 0;
  try {
    for (let polls = 0; !isSettled(reading.state); polls++) {
      const pause = pacer.pause(line, polls, retryMs);
      await sleep(pause, undefined, { signal });
      silentMs += pause;
      try {
        const { note } = reading;
        reading = await getTask(line, first, {
          ...access,
          signal: AbortSignal.any([signal, AbortSignal.timeout(POLL_TIMEOUT_MS)]),
        });
        [silentMs, retryMs] = [0, 0];
        if (!isSettled(reading.state) && reading.note && reading.note !== note)
          send({ type: "progress", text: reading.note });
      } catch (error) {
        if (!(error instanceof PeerError && error.passing) || silentMs > SILENCE_MS) throw error;
        retryMs = retryPause(error, polls);
      }
    }
    return reading;
  } finally {
    if (signal.aborted)
      await cancelTask(line, first, { ...access, signal: AbortSignal.timeout(CANCEL_MS) }).catch(() => {});
  }
}
