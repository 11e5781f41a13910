import { randomUUID } from "node:crypto";
import { CODES } from "../dialects/errors";
import type { Dialect } from "../model/events";
import type { Part } from "../model/message";
import { isCard } from "./card";
import { type Reading, readResult } from "./reading";
import { call, cancelOperation, getOperation, sendOperation } from "./requests";
import type { Auth } from "./security";
import { type Attempt, PeerError } from "./transport";

/** Where a peer takes calls, and in what form. It is stored with a call, so it holds no secret. */
export type Line = {
  url: string;
  dialect: Dialect;
  rest?: boolean;
  tenant?: string;
  auth?: Auth;
  /** The media types that its card says it answers in. */
  outputModes?: string[];
  /** Its requests carry the sender header. A call that was stored without one must be followed without one. */
  namesSender?: boolean;
  /** Other addresses to try, if no A2A server is at `url`. */
  fallbacks?: string[];
};

/** The peer's own ids. A task is named only in order to answer its question. */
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
 * Cards often name the wrong version or address, so the other dialects and addresses are tried in turn. That
 * happens only after a refusal which shows that the message was not taken.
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
        // A server of cards alone may give its card for any request.
        if (isCard(result)) break;
        const reading = read(line, result);
        // In the legacy dialect, a task's id is used again to continue its conversation.
        return { line, reading: dialect === "legacy" ? { ...reading, contextId: reading.taskId } : reading };
      } catch (error) {
        if (!(error instanceof PeerError)) throw error;
        // A fallback that cannot be reached was only a guess, and the first refusal says more.
        if (url !== first.url && error.status === undefined && error.passing && refusal)
          throw new PeerError(`${refusal.message} ${error.message}`);
        if (!isNoEndpoint(error) && !isUnknownMethod(error) && !(await hasOtherMethods(line, error, attempt)))
          throw error;
        if (error.code !== CODES.METHOD_NOT_FOUND) refusal ??= error;
        if (isNoEndpoint(error) && !line.rest) break;
      }
    }
  }
  throw refusal ?? new PeerError("It knows none of SendMessage, message/send and tasks/send.");
}

/**
 * FastA2A answers a method that it does not know with a bare 500, which could also follow a message that it
 * took. Asking for a task that does not exist, by each version's method, tells the two apart and runs nothing.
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
    // LangGraph needs the context too, which strict servers refuse as an unknown field.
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
