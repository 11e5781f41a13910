import { randomUUID } from "node:crypto";
import * as z from "zod";
import { CODES } from "../dialects/errors";
import type { Part } from "../model/message";
import type { Line, Thread } from "./line";
import { type Attempt, exchange, PeerError, withoutToken } from "./transport";

/** One A2A operation, with its name in JSON-RPC and its path in REST. */
export type Operation = { method: string; params: object; path: string; reads?: boolean };

const optional = <T>(schema: z.ZodType<T>) => schema.optional().catch(undefined);
const errorSchema = z.object({
  code: optional(z.number()),
  message: optional(z.string()),
  detail: optional(z.string()),
});
const answerSchema = z.object({ result: z.unknown().optional(), error: z.unknown().optional() });

function restUrl({ url, dialect, tenant }: Line, path: string): string {
  const address = new URL(url);
  const base = address.pathname.replace(/\/+$/, "");
  const prefix = dialect === "1.0" ? tenant : !base.endsWith("/v1") && "v1";
  address.pathname = [base, ...(prefix ? [prefix] : []), path].join("/");
  return address.href;
}

/** Sends one operation over the endpoint's binding, JSON-RPC or REST, and returns its result. */
export async function call(
  line: Line,
  { method, params, path, reads }: Operation,
  attempt: Attempt,
): Promise<unknown> {
  const { url, dialect, rest, tenant, auth } = line;
  // A Hermes Agent rejects the header `a2a-version: 0.3`, and omitting the header also means 0.3.
  const version = dialect === "1.0" ? dialect : undefined;
  const body = rest ? params : { jsonrpc: "2.0", id: randomUUID(), method, params: { ...params, tenant } };
  const { status, json, location } = await exchange(
    rest ? restUrl(line, path) : url,
    { version, auth, json: rest && reads ? undefined : body },
    line.namesSender ? attempt : { ...attempt, senderKey: undefined },
  );
  const { result, error } = answerSchema.safeParse(json).data ?? {};
  if (status < 300 && !error) return rest ? json : (result ?? json);
  const { code, message, detail } =
    errorSchema.safeParse(typeof error === "string" ? { message: error } : (error ?? json)).data ?? {};
  const said = message ?? (detail && `${detail} (status ${status})`);
  const why = said
    ? `It said: ${said}`
    : location
      ? `It redirects to ${location}.`
      : `It answered with status ${status}.`;
  throw new PeerError(withoutToken(why, attempt), {
    status,
    // REST errors repeat the HTTP status as their code.
    code: code !== undefined && code < 0 ? code : undefined,
    passing: status >= 500 || code === CODES.INTERNAL_ERROR,
  });
}

function part03({ text, data, raw, url, filename, mediaType }: Part, mark: "kind" | "type"): object {
  if (text !== undefined) return { [mark]: "text", text };
  if (data !== undefined) return { [mark]: "data", data };
  return { [mark]: "file", file: { bytes: raw, uri: url, name: filename, mimeType: mediaType } };
}

/** 0.3's REST binding is the JSON form of its protobuf messages. */
function restPart03({ text, data, raw, url, filename, mediaType }: Part): object {
  if (text !== undefined) return { text };
  if (data !== undefined) return { data: { data } };
  return { file: { fileWithBytes: raw, fileWithUri: url, name: filename, mimeType: mediaType } };
}

/** Asks the peer not to block, so that its task id is known at once. If it blocks anyway, we wait. */
export function sendOperation(
  { dialect, rest, outputModes = [] }: Line,
  parts: Part[],
  { contextId, taskId }: Thread,
): Operation {
  const ids = { messageId: randomUUID(), contextId, taskId };
  const path = "message:send";
  if (dialect === "legacy") {
    const message = { role: "user", parts: parts.map((part) => part03(part, "type")) };
    return { method: "tasks/send", path, params: { id: contextId ?? randomUUID(), message } };
  }
  // FastA2A requires this list in any configuration. Servers compare it literally with their own list.
  const acceptedOutputModes = [...new Set([...outputModes, "text/plain", "application/json", "*/*"])];
  if (dialect === "1.0") {
    const configuration = { acceptedOutputModes, returnImmediately: true };
    return {
      method: "SendMessage",
      path,
      params: { message: { ...ids, role: "ROLE_USER", parts }, configuration },
    };
  }
  const message = rest
    ? { ...ids, role: "ROLE_USER", content: parts.map(restPart03) }
    : { kind: "message", ...ids, role: "user", parts: parts.map((part) => part03(part, "kind")) };
  return {
    method: "message/send",
    path,
    params: { message, configuration: { acceptedOutputModes, blocking: false } },
  };
}

export const getOperation = ({ dialect }: Line, params: { id: string; contextId?: string }): Operation => ({
  method: dialect === "1.0" ? "GetTask" : "tasks/get",
  path: `tasks/${encodeURIComponent(params.id)}`,
  params,
  reads: true,
});

export const cancelOperation = ({ dialect, rest }: Line, id: string): Operation => ({
  method: dialect === "1.0" ? "CancelTask" : "tasks/cancel",
  path: `tasks/${encodeURIComponent(id)}:cancel`,
  params: rest && dialect !== "1.0" ? {} : { id },
});
