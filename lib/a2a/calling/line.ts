import { randomUUID } from "node:crypto";
import * as z from "zod";
import { CODES } from "../dialects/errors";
import type { Dialect } from "../model/events";
import type { Part } from "../model/message";
import { type Reading, readResult } from "./reading";
import { type Attempt, exchange, PeerError } from "./transport";

/** Where a peer takes calls, and in what form. */
export type Line = { url: string; dialect: Dialect; rest?: boolean; tenant?: string };

/** The peer's own ids. A task is named only in order to answer its question. */
export type Thread = { contextId?: string; taskId?: string };

const DIALECTS: Dialect[] = ["1.0", "0.3", "legacy"];

const answerSchema = z.object({
  result: z.unknown().optional(),
  error: z
    .union([z.string(), z.object({ code: z.number().optional(), message: z.string().optional() })])
    .nullish(),
});

/** Quick at first, and then well under the 60 requests a minute that a Hermes Agent allows. */
export const pollPause = (polls: number): number => Math.min(3000, 200 * 1.5 ** polls);

type Operation = { method: string; params: object; path: string; reads?: boolean };

async function call(
  line: Line,
  { method, params, path, reads }: Operation,
  attempt: Attempt,
): Promise<unknown> {
  const { url, dialect, rest, tenant } = line;
  // A Hermes Agent refuses a version of 0.3, and no header means the same.
  const version = dialect === "1.0" ? dialect : undefined;
  const { status, json, location } = await (rest
    ? exchange(
        [url.replace(/\/+$/, ""), tenant, path].filter(Boolean).join("/"),
        { version, json: reads ? undefined : params },
        attempt,
      )
    : exchange(
        url,
        { version, json: { jsonrpc: "2.0", id: randomUUID(), method, params: { ...params, tenant } } },
        attempt,
      ));
  const { result, error } = answerSchema.safeParse(json).data ?? {};
  if (status < 300 && !error) return rest ? json : result;
  const { code, message } = typeof error === "string" ? { code: undefined, message: error } : (error ?? {});
  const why = message
    ? `It said: ${message}`
    : location
      ? `It redirects to ${location}.`
      : `It answered with status ${status}.`;
  throw new PeerError(why, { status, code, passing: status >= 500 || code === CODES.INTERNAL_ERROR });
}

function part03({ text, data, raw, url, filename, mediaType }: Part, mark: "kind" | "type"): object {
  if (text !== undefined) return { [mark]: "text", text };
  if (data !== undefined) return { [mark]: "data", data };
  return { [mark]: "file", file: { bytes: raw, uri: url, name: filename, mimeType: mediaType } };
}

/** The peer is asked not to wait, so that its task's id is known at once. One that waits anyway is waited for. */
function sending(dialect: Dialect, parts: Part[], { contextId, taskId }: Thread): Operation {
  const ids = { messageId: randomUUID(), contextId, taskId };
  const path = "message:send";
  if (dialect === "1.0") {
    const params = {
      message: { ...ids, role: "ROLE_USER", parts },
      configuration: { returnImmediately: true },
    };
    return { method: "SendMessage", path, params };
  }
  const message = {
    role: "user",
    parts: parts.map((part) => part03(part, dialect === "0.3" ? "kind" : "type")),
  };
  return dialect === "0.3"
    ? {
        method: "message/send",
        path,
        params: { message: { kind: "message", ...ids, ...message }, configuration: { blocking: false } },
      }
    : { method: "tasks/send", path, params: { id: contextId ?? randomUUID(), message } };
}

/** Cards often name the wrong version, so a method that the peer does not know is tried in the other dialects. */
export async function sendMessage(
  first: Line,
  parts: Part[],
  thread: Thread,
  attempt: Attempt,
): Promise<{ line: Line; reading: Reading }> {
  for (const dialect of new Set([first.dialect, ...(first.rest ? [] : DIALECTS)])) {
    const line = { ...first, dialect };
    try {
      const reading = readResult(await call(line, sending(dialect, parts, thread), attempt));
      // In the legacy dialect, a task's id is used again to continue its conversation.
      return { line, reading: dialect === "legacy" ? { ...reading, contextId: reading.taskId } : reading };
    } catch (error) {
      const unknown: unknown[] = [CODES.METHOD_NOT_FOUND, CODES.VERSION_NOT_SUPPORTED];
      if (!(error instanceof PeerError && unknown.includes(error.code))) throw error;
    }
  }
  throw new PeerError("It knows none of SendMessage, message/send and tasks/send.");
}

export async function getTask(line: Line, id: string, attempt: Attempt): Promise<Reading> {
  const method = line.dialect === "1.0" ? "GetTask" : "tasks/get";
  const path = `tasks/${encodeURIComponent(id)}`;
  return readResult(await call(line, { method, path, params: { id }, reads: true }, attempt));
}

export async function cancelTask(line: Line, id: string, attempt: Attempt): Promise<void> {
  const method = line.dialect === "1.0" ? "CancelTask" : "tasks/cancel";
  await call(line, { method, path: `tasks/${encodeURIComponent(id)}:cancel`, params: { id } }, attempt);
}
