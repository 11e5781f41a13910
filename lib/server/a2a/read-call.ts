import { A2A_ERROR_CODES, A2aRequestError } from "@/lib/a2a/dialects/errors";
import {
  type JsonRpcId,
  type JsonRpcRequest,
  jsonRpcIdSchema,
  jsonRpcRequestSchema,
} from "@/lib/a2a/dialects/requests";
import { restToJsonRpc } from "@/lib/a2a/dialects/rest";
import { formatZodIssues } from "@/lib/protocol/fields";
import { JsonSyntaxError, parseJson, type RouteRequest, readBody } from "../http/request";
import { HttpError } from "../http/responses";
import type { CallerLimits } from "./caller-limits";

/** JSON, and the default content types of curl and `fetch`. */
const ACCEPTED_CONTENT_TYPES = /^$|json|^application\/x-www-form-urlencoded$|^text\/plain;charset=UTF-8$/i;

async function readJsonBody(
  request: RouteRequest,
  limits: CallerLimits,
  { optional = false } = {},
): Promise<unknown> {
  try {
    const body = await readBody(request);
    limits.reserveBytes(body.length);
    if (optional && body.length === 0) return {};
    if (ACCEPTED_CONTENT_TYPES.test(request.headers.get("content-type") ?? "")) return parseJson(body);
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    const code =
      error instanceof JsonSyntaxError ? A2A_ERROR_CODES.PARSE_ERROR : A2A_ERROR_CODES.INVALID_REQUEST;
    throw new A2aRequestError(code, error.message, error.status === 400 ? undefined : error);
  }
  const message = "Send the request as application/json.";
  throw new A2aRequestError(A2A_ERROR_CODES.CONTENT_TYPE_NOT_SUPPORTED, message, { status: 415 });
}

/** `onId` receives the request's id even if the rest is invalid, so that the error can include it. */
export async function readRpcCall(
  request: RouteRequest,
  limits: CallerLimits,
  onId: (id: JsonRpcId) => void,
): Promise<JsonRpcRequest> {
  const json = await readJsonBody(request, limits);
  onId(jsonRpcIdSchema.safeParse(Object(json).id).data ?? null);
  const rpc = jsonRpcRequestSchema.safeParse(json);
  if (rpc.success) return rpc.data;
  const message = `That is not a JSON-RPC 2.0 request. ${formatZodIssues(rpc.error)}`;
  throw new A2aRequestError(A2A_ERROR_CODES.INVALID_REQUEST, message);
}

export async function readRestCall(
  request: RouteRequest,
  path: string,
  limits: CallerLimits,
): Promise<JsonRpcRequest> {
  const fields =
    request.method === "POST"
      ? await readJsonBody(request, limits, { optional: true })
      : Object.fromEntries(new URL(request.url).searchParams);
  if (fields === null || typeof fields !== "object" || Array.isArray(fields))
    throw new A2aRequestError(A2A_ERROR_CODES.INVALID_PARAMS, "The request must be a JSON object.");
  const rpc = restToJsonRpc(request.method, path, fields);
  if (!rpc) throw new A2aRequestError(A2A_ERROR_CODES.METHOD_NOT_FOUND, "A2A has no such route.");
  return rpc;
}
