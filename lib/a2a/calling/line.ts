import { randomUUID } from "node:crypto";
import { CODES } from "../dialects/errors";
import type { Dialect } from "../model/events";
import type { Part } from "../model/message";
import { isCard } from "./card";
import { type Reading, readResult } from "./reading";
import { call, cancelOperation, getOperation, sendOperation } from "./requests";
import type { Auth } from "./security";
import { type Attempt, PeerError } from "./transport";

/** A peer's URL, dialect and binding. It is stored with each call, so it must hold no secret. */
export type Line = {
  url: string;
  dialect: Dialect;
  rest?: boolean;
  tenant?: string;
  auth?: Auth;
  /** The media types that its card says it answers in. */
  outputModes?: string[];
  /** Send `SENDER_HEADER`. A call that was stored without this flag must also be polled without it. */
  namesSender?: boolean;
  /** Other addresses to try, if no A2A server is at `url`. */
  fallbacks?: string[];
};

/** The peer's ids for a conversation. A send includes `taskId` only to answer that task's question. */
export type Thread = { contextId?: string; taskId?: string };

/** Servers that validate a request against a list of methods call an unknown one an invalid request. */
const UNKNOWN_METHOD: unknown[] = [
  CODES.METHOD_NOT_FOUND,
  CODES.VERSION_NOT_SUPPORTED,
  CODES.INVALID_REQUEST,
];
const NO_ENDPOINT: unknown[] = [404, 405, 501];

const isNoEndpoint = ({ status, code }: PeerError): boolean =>
  code === undefined && NO_ENDPOINT.includes(status);
const isUnknownMethod = ({ status, code }: PeerError): boolean =>
  status !== 413 && UNKNOWN_METHOD.includes(code);

const read = ({ rest, dialect }: Line, result: unknown): Reading =>
  readResult(result, { protoJson: rest && dialect !== "1.0" });

/**
 * Cards often give the wrong version or address, so this falls back to the other dialects and addresses. It
 * does so only after an error which proves that the peer did not accept the message.
 */
export async function sendMessage(
  { fallbacks = [], ...first }: Line,
  parts: Part[],
  thread: Thread,
  attempt: Attempt,
): Promise<{ line: Line; reading: Reading }> {
  const dialects = new Set<Dialect>([
    first.dialect,
    "1.0",
    "0.3",
    ...(first.rest ? [] : ["legacy" as const]),
  ]);
  let refusal: PeerError | undefined;
  for (const url of [first.url, ...fallbacks]) {
    for (const dialect of dialects) {
      const line = { ...first, url, dialect };
      try {
        const result = await call(line, sendOperation(line, parts, thread), attempt);
        // A server that only hosts cards may return its card for any request.
        if (isCard(result)) break;
        const reading = read(line, result);
        // In the legacy dialect, a task's id is used again to continue its conversation.
        return { line, reading: dialect === "legacy" ? { ...reading, contextId: reading.taskId } : reading };
      } catch (error) {
        if (!(error instanceof PeerError)) throw error;
        // The fallback URL was only a guess, so when it is unreachable, lead with the first error.
        if (url !== first.url && error.status === undefined && error.passing && refusal)
          throw new PeerError(`${refusal.message} ${error.message}`);
        if (!isNoEndpoint(error) && !isUnknownMethod(error) && !(await hasOtherMethods(line, error, attempt)))
          throw error;
        if (error.code !== CODES.METHOD_NOT_FOUND) refusal ??= error;
        if (isNoEndpoint(error) && !line.rest) break;
      }
    }
  }
  throw refusal ?? new PeerError("The peer supports none of SendMessage, message/send and tasks/send.");
}

/**
 * FastA2A answers an unknown method with a bare 500, but a 500 can also follow a message that it accepted.
 * Fetching a nonexistent task with each version's method tells the two cases apart, and has no side effects.
 */
async function hasOtherMethods(line: Line, { status, code }: PeerError, attempt: Attempt): Promise<boolean> {
  const suspect =
    code === undefined
      ? [400, 422, 500].includes(status ?? 0)
      : code === CODES.INVALID_PARAMS || code === CODES.INTERNAL_ERROR;
  if (line.rest || !suspect) return false;
  const refusalOf = (dialect: Dialect): Promise<PeerError | undefined> =>
    call({ ...line, dialect }, getOperation({ ...line, dialect }, { id: randomUUID() }), attempt).then(
      () => undefined,
      (error: PeerError) => error,
    );
  const own = await refusalOf(line.dialect);
  if (!own || own.status !== status || own.code !== code) return false;
  const other = await refusalOf(line.dialect === "1.0" ? "0.3" : "1.0");
  return !other || other.code === CODES.TASK_NOT_FOUND;
}

export async function getTask(
  line: Line,
  { taskId: id = "", contextId }: Thread,
  attempt: Attempt,
): Promise<Reading> {
  const result = await call(line, getOperation(line, { id }), attempt).catch((error: unknown) => {
    // LangGraph also needs `contextId`. Strict servers reject that field, so it is sent only on demand.
    const needsContext =
      error instanceof PeerError && error.code === CODES.INVALID_PARAMS && /contextId/.test(error.message);
    if (!needsContext || !contextId) throw error;
    return call(line, getOperation(line, { id, contextId }), attempt);
  });
  return read(line, result);
}

export async function cancelTask(line: Line, { taskId = "" }: Thread, attempt: Attempt): Promise<void> {
  await call(line, cancelOperation(line, taskId), attempt);
}
