import { randomUUID } from "node:crypto";
import * as z from "zod";
import { A2A_ERROR_CODES } from "../dialects/errors";
import type { Part } from "../task/message";
import { trimTrailingSlash } from "./addresses";
import type { PeerEndpoint, PeerThread } from "./peer-endpoint";
import { PeerError, type PeerRequestOptions, redactToken, requestPeer } from "./transport";

/** One A2A operation, with its name in JSON-RPC and its path in REST. */
export type PeerOperation = { method: string; params: object; path: string; readOnly?: boolean };

const optional = <T>(schema: z.ZodType<T>) => schema.optional().catch(undefined);
const errorSchema = z.object({
  code: optional(z.number()),
  message: optional(z.string()),
  detail: optional(z.string()),
});
const answerSchema = z.object({ result: z.unknown().optional(), error: z.unknown().optional() });

function restUrl({ url, dialect, tenant }: PeerEndpoint, path: string): string {
  const address = new URL(url);
  const base = trimTrailingSlash(address.pathname);
  const prefix = dialect === "1.0" ? tenant : !base.endsWith("/v1") && "v1";
  address.pathname = [base, ...(prefix ? [prefix] : []), path].join("/");
  return address.href;
}

/** Sends one operation over the endpoint's binding, JSON-RPC or REST, and returns its result. */
export async function callOperation(
  endpoint: PeerEndpoint,
  { method, params, path, readOnly }: PeerOperation,
  options: PeerRequestOptions,
): Promise<unknown> {
  const { url, dialect, rest, tenant, auth } = endpoint;
  // A Hermes Agent rejects the header `a2a-version: 0.3`, and omitting the header also means 0.3.
  const version = dialect === "1.0" ? dialect : undefined;
  const body = rest ? params : { jsonrpc: "2.0", id: randomUUID(), method, params: { ...params, tenant } };
  const { status, json, location } = await requestPeer(
    rest ? restUrl(endpoint, path) : url,
    { version, auth, json: rest && readOnly ? undefined : body },
    endpoint.namesSender ? options : { ...options, senderKey: undefined },
  );
  const { result, error } = answerSchema.safeParse(json).data ?? {};
  if (status < 300 && !error) return rest ? json : (result ?? json);
  const { code, message, detail } =
    errorSchema.safeParse(typeof error === "string" ? { message: error } : (error ?? json)).data ?? {};
  const peerMessage = message ?? (detail && `${detail} (status ${status})`);
  const outcome = location ? `It redirects to ${location}.` : `It answered with status ${status}.`;
  const reason = peerMessage ? `It said: ${peerMessage}` : outcome;
  throw new PeerError(redactToken(reason, options), {
    status,
    // REST errors repeat the HTTP status as their code.
    code: code !== undefined && code < 0 ? code : undefined,
    transient: status >= 500 || code === A2A_ERROR_CODES.INTERNAL_ERROR,
  });
}

function part03({ text, data, raw, url, filename, mediaType }: Part, typeKey: "kind" | "type"): object {
  if (text !== undefined) return { [typeKey]: "text", text };
  if (data !== undefined) return { [typeKey]: "data", data };
  return { [typeKey]: "file", file: { bytes: raw, uri: url, name: filename, mimeType: mediaType } };
}

/** 0.3's REST binding is the JSON form of its protobuf messages. */
function restPart03({ text, data, raw, url, filename, mediaType }: Part): object {
  if (text !== undefined) return { text };
  if (data !== undefined) return { data: { data } };
  return { file: { fileWithBytes: raw, fileWithUri: url, name: filename, mimeType: mediaType } };
}

/** Asks the peer not to block, so that its task id is known at once. If it blocks anyway, we wait. */
export function sendOperation(
  { dialect, rest, outputModes = [] }: PeerEndpoint,
  parts: Part[],
  { contextId, taskId }: PeerThread,
): PeerOperation {
  const ids = { messageId: randomUUID(), contextId, taskId };
  const path = "message:send";
  if (dialect === "legacy") {
    const message = { role: "user", parts: parts.map((part) => part03(part, "type")) };
    return { method: "tasks/send", path, params: { id: contextId ?? randomUUID(), message } };
  }
  // FastA2A requires this list in any configuration. Servers compare it literally with their own list.
  const acceptedOutputModes = [...new Set([...outputModes, "text/plain", "application/json", "*/*"])];
  if (dialect === "1.0") {
    const message = { ...ids, role: "ROLE_USER", parts };
    const configuration = { acceptedOutputModes, returnImmediately: true };
    return { method: "SendMessage", path, params: { message, configuration } };
  }
  const message = rest
    ? { ...ids, role: "ROLE_USER", content: parts.map(restPart03) }
    : { kind: "message", ...ids, role: "user", parts: parts.map((part) => part03(part, "kind")) };
  const configuration = { acceptedOutputModes, blocking: false };
  return { method: "message/send", path, params: { message, configuration } };
}

export const getOperation = ({ dialect }: PeerEndpoint, id: string, contextId?: string): PeerOperation => ({
  method: dialect === "1.0" ? "GetTask" : "tasks/get",
  path: `tasks/${encodeURIComponent(id)}`,
  params: { id, contextId },
  readOnly: true,
});

export const cancelOperation = ({ dialect, rest }: PeerEndpoint, id: string): PeerOperation => ({
  method: dialect === "1.0" ? "CancelTask" : "tasks/cancel",
  path: `tasks/${encodeURIComponent(id)}:cancel`,
  params: rest && dialect !== "1.0" ? {} : { id },
});
