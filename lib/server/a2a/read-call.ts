import "server-only";
import { CallError, CODES } from "@/lib/a2a/dialects/errors";
import { type Rpc, type RpcId, rpcIdSchema, rpcSchema } from "@/lib/a2a/dialects/requests";
import { restAsRpc } from "@/lib/a2a/dialects/rest";
import { describeIssues } from "@/lib/protocol/fields";
import { HttpError, type Incoming, JsonSyntaxError, parseJson, readBody } from "../route";
import type { CallerLimits } from "./caller-limits";

/** JSON, and the default content types of curl and `fetch`. */
const TAKEN_TYPES = /^$|json|^application\/x-www-form-urlencoded$|^text\/plain;charset=UTF-8$/i;

async function readJsonBody(
  request: Incoming,
  limits: CallerLimits,
  { optional }: { optional: boolean },
): Promise<unknown> {
  try {
    const body = await readBody(request);
    limits.holdBytes(body.length);
    if (optional && body.length === 0) return {};
    if (TAKEN_TYPES.test(request.headers.get("content-type") ?? "")) return parseJson(body);
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    const code = error instanceof JsonSyntaxError ? CODES.PARSE_ERROR : CODES.INVALID_REQUEST;
    throw new CallError(code, error.message, error.status === 400 ? undefined : error);
  }
  throw new CallError(CODES.CONTENT_TYPE_NOT_SUPPORTED, "Send the request as application/json.", {
    status: 415,
  });
}

/** `onId` receives the request's id even if the rest is invalid, so that the error can include it. */
export async function readRpcCall(
  request: Incoming,
  limits: CallerLimits,
  onId: (id: RpcId) => void,
): Promise<Rpc> {
  const json = await readJsonBody(request, limits, { optional: false });
  onId(rpcIdSchema.safeParse(Object(json).id).data ?? null);
  const rpc = rpcSchema.safeParse(json);
  if (rpc.success) return rpc.data;
  throw new CallError(
    CODES.INVALID_REQUEST,
    `That is not a JSON-RPC 2.0 request. ${describeIssues(rpc.error)}`,
  );
}

export async function readRestCall(request: Incoming, path: string, limits: CallerLimits): Promise<Rpc> {
  const fields =
    request.method === "POST"
      ? await readJsonBody(request, limits, { optional: true })
      : Object.fromEntries(new URL(request.url).searchParams);
  if (fields === null || typeof fields !== "object" || Array.isArray(fields))
    throw new CallError(CODES.INVALID_PARAMS, "The request must be a JSON object.");
  const rpc = restAsRpc(request.method, path, fields);
  if (!rpc) throw new CallError(CODES.METHOD_NOT_FOUND, "A2A has no such route.");
  return rpc;
}
