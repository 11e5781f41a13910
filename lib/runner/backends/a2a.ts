import { A2A_ERROR_CODES } from "@/lib/a2a/dialects/errors";
import { type GuardedParts, guardParts } from "@/lib/a2a/guards/outbound";
import { findPeerEndpoint } from "@/lib/a2a/outbound/discover";
import { fetchLink } from "@/lib/a2a/outbound/fetch-link";
import {
  MAX_SEND_ATTEMPTS,
  PollPacer,
  peerRetryDelayMs,
  RATE_LIMIT_BACKOFF,
} from "@/lib/a2a/outbound/pacing";
import type { PeerTaskSnapshot } from "@/lib/a2a/outbound/parse-task";
import { cancelPeerTask, getPeerTask, sendToPeer } from "@/lib/a2a/outbound/peer-calls";
import type { PeerEndpoint, PeerThread } from "@/lib/a2a/outbound/peer-endpoint";
import { type PeerConnectionOptions, PeerError, type PeerRequestOptions } from "@/lib/a2a/outbound/transport";
import { isSettled } from "@/lib/a2a/task/events";
import { isAttachment, type Part } from "@/lib/a2a/task/message";
import type { FileSource } from "@/lib/client/files/file-source";
import type { SqliteStore } from "@/lib/client/store/sqlite-store";
import { sleep, withRetry } from "@/lib/network/retry";
import { mediaTypeField } from "@/lib/protocol/file";
import { assertMayForward, PolicyDeniedError } from "@/lib/protocol/permissions";
import type { AgentPolicy } from "@/lib/protocol/policy";
import { type Backend, type TurnContext, TurnError, type TurnInput, type TurnResult } from "../backend";
import { PEER_THREADS } from "../state/collections";
import { readForRequest } from "./attachments";

/** Matches how long a console waits for a silent worker. */
const MAX_SILENCE_MS = 3_600_000;
const POLL_TIMEOUT_MS = 60_000;
const CANCEL_TIMEOUT_MS = 3000;
/** In characters. It fits the legacy plugin's 64 KiB for a request. */
const MAX_RECAP_LENGTH = 16_000;

/** How a peer says that a context has had too many turns. A Hermes Agent allows five by default. */
const CONTEXT_FULL =
  /anti-loop|new (context|conversation)|\b(turns?|messages) (limit|cap)|(exceeded|limit of|too many|max\w*) (\d+ )?turns/i;
const CHANGE_NOTICE = /guard|redact|withh[eo]ld|truncat/i;
/** The codes with which peers reject a task or context id that has ended or that they have forgotten. */
const STALE_ID: unknown[] = [
  A2A_ERROR_CODES.TASK_NOT_FOUND,
  A2A_ERROR_CODES.UNSUPPORTED_OPERATION,
  A2A_ERROR_CODES.INVALID_PARAMS,
  A2A_ERROR_CODES.INVALID_REQUEST,
];

type A2aBackendOptions = {
  access: PeerConnectionOptions;
  journal: SqliteStore;
  policy(): Promise<AgentPolicy>;
};

/** The peer's ids for one of our contexts. `rejected` means that it rejected the last message there. */
type StoredThread = PeerThread & { rejected?: boolean };

/** Forwards each turn to another A2A agent. That agent has its own instructions, so the Anima is not sent. */
export function a2aBackend(url: string, { access, journal, policy }: A2aBackendOptions): Backend {
  const pacer = new PollPacer();

  /** Sends the turn and polls its task. If the peer rejects the stored thread, retries in a new one. */
  async function sendAndPoll(input: TurnInput, turnContext: TurnContext) {
    const requestOptions = { ...access, signal: turnContext.signal };
    const key = `${url} ${input.contextId}`;
    let endpoint = await retryWhileRateLimited(turnContext, () => findPeerEndpoint(url, requestOptions));
    const files = await toAttachments(input);
    let thread = journal.get<StoredThread>(PEER_THREADS, key) ?? {};
    for (let restarted = false; ; restarted = true) {
      const { parts, ...removed } = guardParts(buildParts(input, files, restarted));
      let first: PeerTaskSnapshot;
      try {
        ({ endpoint, snapshot: first } = await retryWhileRateLimited(turnContext, () =>
          sendToPeer(endpoint, parts, thread, requestOptions),
        ));
      } catch (error) {
        if (!(thread.taskId ?? thread.contextId) || !isStaleThread(error)) throw error;
        thread = thread.taskId ? { contextId: thread.contextId } : {};
        continue;
      }
      const contextId = first.contextId ?? thread.contextId;
      // Forget the task id now: its question has been answered, even if this turn fails later.
      journal.put(PEER_THREADS, key, { contextId });
      const last = await pollUntilSettled(endpoint, first, { access, pacer }, turnContext);
      const rejected = last.state === "rejected";
      // A second rejection in a row also counts as a full context, whatever its text says.
      if (rejected && thread.contextId && (thread.rejected || CONTEXT_FULL.test(last.note))) {
        thread = {};
        continue;
      }
      const taskId = last.state === "input-required" ? last.taskId : undefined;
      journal.put(PEER_THREADS, key, { contextId: last.contextId ?? contextId, taskId, rejected });
      return { ...last, notice: formatRedactionNotice(removed) };
    }
  }

  async function forwardTurn(input: TurnInput, turnContext: TurnContext): Promise<TurnResult> {
    const { biome } = input;
    if (biome) assertMayForward(await policy(), { kind: "biome", name: biome }, { kind: "public" });
    const { state, reply, artifacts, note, notice } = await sendAndPoll(input, turnContext);
    if (reply) turnContext.send({ type: "text", text: reply });
    for (const artifact of artifacts) {
      // A link at the peer itself may need our token, so its file is passed on in its place.
      const isOwnLink = (part: Part) => URL.parse(part.url ?? "")?.origin === new URL(url).origin;
      const parts = artifact.parts.filter((part) => !isOwnLink(part));
      if (parts.length > 0) turnContext.send({ type: "artifact", artifact: { ...artifact, parts } });
      for (const link of artifact.parts.filter(isOwnLink))
        await turnContext.attach(toLinkedFile(link, { ...access, signal: turnContext.signal }));
    }
    const withNotice = (text: string) => [text, notice].filter(Boolean).join("\n\n");
    if (state === "input-required") return { state, text: withNotice(note) };
    if (state !== "completed") {
      const reason = withNotice(note || `The other agent's task was ${state}.`);
      return { state: state === "rejected" ? state : "failed", reason };
    }
    if (!input.from) return { state, reason: withNotice(note) || undefined };
    // A sealed reply has no status message, so notices of redaction or truncation follow its text.
    const changes = withNotice(CHANGE_NOTICE.test(note) ? note : "");
    return { state, text: changes ? `\n\n${changes}` : undefined };
  }

  return {
    runTurn: (input, turnContext) =>
      forwardTurn(input, turnContext).catch((error: unknown) => {
        if (error instanceof PolicyDeniedError)
          throw new TurnError(`The turn could not be passed on. ${error.message}`);
        if (error instanceof PeerError) throw new TurnError(`The upstream agent failed. ${error.message}`);
        throw error;
      }),
  };
}

const toLinkedFile = ({ url = "", filename, mediaType }: Part, options: PeerRequestOptions): FileSource => ({
  name: filename || "file",
  mediaType: mediaTypeField.parse(mediaType),
  async *read() {
    yield* await fetchLink(url, { ...options, trustedOrigin: new URL(url).origin });
  },
});

/** The peer returns these errors before it accepts the message, so resending is safe. */
function isStaleThread(error: unknown): boolean {
  if (!(error instanceof PeerError)) return false;
  const { code, status, message } = error;
  if (STALE_ID.includes(code)) return true;
  if (code === undefined) return [400, 404, 409].includes(status ?? 0);
  return !error.transient && CONTEXT_FULL.test(message);
}

/** A task's parts go on as they are. A sealed message's files have no link that a peer could fetch. */
async function toAttachments({ from, parts, files }: TurnInput): Promise<Part[]> {
  if (!from) return parts.filter(isAttachment);
  return (await readForRequest(files)).map(([{ name, mediaType }, bytes]) => ({
    raw: bytes.toString("base64"),
    filename: name,
    mediaType,
  }));
}

/** With `recap`, earlier turns are prepended, because the peer's new context does not have them. */
function buildParts({ prompt, history }: TurnInput, files: Part[], recap: boolean): Part[] {
  const earlier: string[] = [];
  let remaining = recap ? MAX_RECAP_LENGTH : 0;
  for (const { role, text } of history.toReversed()) {
    remaining -= text.length + 1;
    if (remaining < 0) break;
    earlier.unshift(`[${role === "agent" ? "You answered" : "You were sent"}:]\n${text}`);
  }
  if (earlier.length === 0) return [{ text: prompt }, ...files];
  const text = ["[This continues a conversation.]", ...earlier, `[The new message:]\n${prompt}`].join("\n\n");
  return [{ text }, ...files];
}

function formatRedactionNotice({ redacted, withheld }: Omit<GuardedParts, "parts">): string {
  const removed = [...redacted, ...withheld.map((name) => `the file ${name}`)].join(", ");
  if (!removed) return "";
  return `[The agent's guard took credentials out of your message before passing it on (${removed}).]`;
}

/** Only a 429 is retried, because it proves that the request was not processed. */
function retryWhileRateLimited<T>({ signal }: TurnContext, request: () => Promise<T>): Promise<T> {
  const shouldRetry = (error: unknown) =>
    error instanceof PeerError && error.status === 429 && (error.retryAfterMs ?? 0) <= MAX_SILENCE_MS;
  return withRetry(request, {
    backoff: RATE_LIMIT_BACKOFF,
    retryCount: MAX_SEND_ATTEMPTS,
    shouldRetry,
    signal,
  });
}

async function pollUntilSettled(
  endpoint: PeerEndpoint,
  first: PeerTaskSnapshot,
  { access, pacer }: { access: PeerConnectionOptions; pacer: PollPacer },
  { signal, send }: TurnContext,
): Promise<PeerTaskSnapshot> {
  let snapshot = first;
  // Sums the delays instead of reading the clock, so that a suspend does not count as the peer's silence.
  let silentMs = 0;
  let retryMs = 0;
  try {
    for (let polls = 0; !isSettled(snapshot.state); polls++) {
      const pause = pacer.reserve(endpoint, polls, retryMs);
      await sleep(pause, signal);
      signal.throwIfAborted();
      silentMs += pause;
      try {
        const { note } = snapshot;
        const timeout = AbortSignal.any([signal, AbortSignal.timeout(POLL_TIMEOUT_MS)]);
        snapshot = await getPeerTask(endpoint, first, { ...access, signal: timeout });
        [silentMs, retryMs] = [0, 0];
        if (!isSettled(snapshot.state) && snapshot.note && snapshot.note !== note)
          send({ type: "progress", text: snapshot.note });
      } catch (error) {
        if (!(error instanceof PeerError && error.transient) || silentMs > MAX_SILENCE_MS) throw error;
        retryMs = peerRetryDelayMs(error, polls);
      }
    }
    return snapshot;
  } finally {
    if (signal.aborted) {
      const timeout = AbortSignal.timeout(CANCEL_TIMEOUT_MS);
      await cancelPeerTask(endpoint, first, { ...access, signal: timeout }).catch(() => {});
    }
  }
}
