import { randomUUID } from "node:crypto";
import { A2A_ERROR_CODES } from "../dialects/errors";
import type { Dialect } from "../task/events";
import type { Part } from "../task/message";
import { isAgentCard } from "./card";
import { callOperation, cancelOperation, getOperation, sendOperation } from "./operations";
import { type PeerTaskSnapshot, parsePeerTask } from "./parse-task";
import type { PeerEndpoint, PeerThread } from "./peer-endpoint";
import { PeerError, type PeerRequestOptions } from "./transport";

/** Servers that validate a request against a list of methods call an unknown one an invalid request. */
const UNKNOWN_METHOD: unknown[] = [
  A2A_ERROR_CODES.METHOD_NOT_FOUND,
  A2A_ERROR_CODES.VERSION_NOT_SUPPORTED,
  A2A_ERROR_CODES.INVALID_REQUEST,
];
const NO_ENDPOINT: unknown[] = [404, 405, 501];

const isNoEndpoint = ({ status, code }: PeerError): boolean =>
  code === undefined && NO_ENDPOINT.includes(status);
const isUnknownMethod = ({ status, code }: PeerError): boolean =>
  status !== 413 && UNKNOWN_METHOD.includes(code);

const parseResult = ({ rest, dialect }: PeerEndpoint, result: unknown): PeerTaskSnapshot =>
  parsePeerTask(result, { protoJson: rest && dialect !== "1.0" });

/**
 * Cards often give the wrong version or address, so this falls back to the other dialects and addresses. It
 * does so only after an error which proves that the peer did not accept the message.
 */
export async function sendToPeer(
  { fallbacks = [], ...first }: PeerEndpoint,
  parts: Part[],
  thread: PeerThread,
  options: PeerRequestOptions,
): Promise<{ endpoint: PeerEndpoint; snapshot: PeerTaskSnapshot }> {
  const dialects = new Set<Dialect>([first.dialect, "1.0", "0.3"]);
  if (!first.rest) dialects.add("legacy");
  let firstError: PeerError | undefined;
  for (const url of [first.url, ...fallbacks]) {
    for (const dialect of dialects) {
      const endpoint = { ...first, url, dialect };
      try {
        const result = await callOperation(endpoint, sendOperation(endpoint, parts, thread), options);
        // A server that only hosts cards may return its card for any request.
        if (isAgentCard(result)) break;
        const snapshot = parseResult(endpoint, result);
        // In the legacy dialect, a task's id is used again to continue its conversation.
        if (dialect === "legacy") snapshot.contextId = snapshot.taskId;
        return { endpoint, snapshot };
      } catch (error) {
        if (!(error instanceof PeerError)) throw error;
        // The fallback URL was only a guess, so when it is unreachable, lead with the first error.
        if (url !== first.url && error.status === undefined && error.transient && firstError)
          throw new PeerError(`${firstError.message} ${error.message}`);
        const notAccepted = isNoEndpoint(error) || isUnknownMethod(error);
        if (!notAccepted && !(await speaksOtherDialect(endpoint, error, options))) throw error;
        if (error.code !== A2A_ERROR_CODES.METHOD_NOT_FOUND) firstError ??= error;
        if (isNoEndpoint(error) && !endpoint.rest) break;
      }
    }
  }
  throw firstError ?? new PeerError("The peer supports none of SendMessage, message/send and tasks/send.");
}

/**
 * FastA2A answers an unknown method with a bare 500, but a 500 can also follow a message that it accepted.
 * Fetching a nonexistent task with each version's method tells the two cases apart, and has no side effects.
 */
async function speaksOtherDialect(
  endpoint: PeerEndpoint,
  { status, code }: PeerError,
  options: PeerRequestOptions,
): Promise<boolean> {
  const suspect =
    code === undefined
      ? [400, 422, 500].includes(status ?? 0)
      : code === A2A_ERROR_CODES.INVALID_PARAMS || code === A2A_ERROR_CODES.INTERNAL_ERROR;
  if (endpoint.rest || !suspect) return false;
  async function probe(dialect: Dialect): Promise<PeerError | undefined> {
    const target = { ...endpoint, dialect };
    const call = callOperation(target, getOperation(target, randomUUID()), options);
    return call.then(() => undefined).catch((error: PeerError) => error);
  }
  const own = await probe(endpoint.dialect);
  if (!own || own.status !== status || own.code !== code) return false;
  const other = await probe(endpoint.dialect === "1.0" ? "0.3" : "1.0");
  return !other || other.code === A2A_ERROR_CODES.TASK_NOT_FOUND;
}

export async function getPeerTask(
  endpoint: PeerEndpoint,
  { taskId: id = "", contextId }: PeerThread,
  options: PeerRequestOptions,
): Promise<PeerTaskSnapshot> {
  const get = (context?: string) => callOperation(endpoint, getOperation(endpoint, id, context), options);
  const result = await get().catch((error: unknown) => {
    // LangGraph also needs `contextId`. Strict servers reject that field, so it is sent only on demand.
    const isInvalid = error instanceof PeerError && error.code === A2A_ERROR_CODES.INVALID_PARAMS;
    if (isInvalid && contextId && /contextId/.test(error.message)) return get(contextId);
    throw error;
  });
  return parseResult(endpoint, result);
}

export async function cancelPeerTask(
  endpoint: PeerEndpoint,
  { taskId = "" }: PeerThread,
  options: PeerRequestOptions,
): Promise<void> {
  await callOperation(endpoint, cancelOperation(endpoint, taskId), options);
}
