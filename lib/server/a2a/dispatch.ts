import { LegacyJsonRpcTransportHandler } from "@a2a-js/sdk/compat/v0_3/server";
import { JsonRpcTransportHandler, ServerCallContext } from "@a2a-js/sdk/server";
import { A2A_ERROR_CODES, A2aRequestError, type JsonRpcError } from "@/lib/a2a/dialects/errors";
import { isHermesAgent } from "@/lib/a2a/dialects/hermes-agent";
import { type TaskV03, toLegacyTask, withPartTypes } from "@/lib/a2a/dialects/legacy";
import { A2A_METHODS, type JsonRpcRequest, LEGACY_SEND_METHOD } from "@/lib/a2a/dialects/requests";
import type { Dialect } from "@/lib/a2a/task/events";
import { formatZodIssues } from "@/lib/protocol/fields";
import { enforceCallLimit, type Principal } from "../auth/callers";
import type { CallerLimits } from "./caller-limits";
import type { A2aRequestContext, AuthenticatedContext } from "./request-context";
import { EndpointRequestHandler } from "./request-handler";

type RpcReply = { result?: unknown; error?: unknown };

/** For a stream, `result` is the first event and `more` yields the rest. */
export type DispatchSuccess = { result: unknown; more?: AsyncIterable<RpcReply> };
type DispatchResult = DispatchSuccess | { error: JsonRpcError };

const { VERSION_NOT_SUPPORTED, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR } = A2A_ERROR_CODES;
const METHODS_SHARED_WITH_LEGACY = [LEGACY_SEND_METHOD, "tasks/get", "tasks/cancel"];

/** A caller may poll 6,000 times a minute, which must not fill the disk with audit entries. */
const MAX_AUDITED_READS_PER_MINUTE = 60;

/** Rate-limits and validates one call, then runs it in the dialect that it was sent in. */
export async function dispatchCall(
  context: A2aRequestContext & { principal: Principal; limits: CallerLimits },
  { id, method, params = {} }: JsonRpcRequest,
  version: string | undefined,
): Promise<DispatchResult> {
  const spec = A2A_METHODS.get(method);
  if (spec) context.action = method;
  const sends = spec?.sendsMessage ?? false;
  const count = await enforceCallLimit(context.call.limits, context.limits.caller, { sends });
  context.skipAudit = !sends && count > MAX_AUDITED_READS_PER_MINUTE;
  if (version && version !== "1.0" && version !== "0.3")
    throw new A2aRequestError(VERSION_NOT_SUPPORTED, "This agent speaks versions 1.0 and 0.3 of A2A.");
  if (!spec)
    throw new A2aRequestError(
      METHOD_NOT_FOUND,
      "A2A has no such method. To send, use SendMessage, message/send or tasks/send.",
    );
  const parsed = spec.params.safeParse(params);
  if (!parsed.success) throw new A2aRequestError(INVALID_PARAMS, formatZodIssues(parsed.error).slice(0, 500));

  const legacy = method === LEGACY_SEND_METHOD;
  const dialect: Dialect = legacy ? "legacy" : spec.version;
  const authenticated = Object.assign(context, { dialect, hermesAgent: isHermesAgent(id) });
  const Transport = spec.version === "1.0" ? JsonRpcTransportHandler : LegacyJsonRpcTransportHandler;
  const request = { jsonrpc: "2.0", id: 0, method: legacy ? "message/send" : method, params: parsed.data };
  const transport = new Transport(new EndpointRequestHandler(authenticated));
  const reply = await transport.handle(request, new ServerCallContext());

  if (Symbol.asyncIterator in reply) {
    // A rejection happens before the first event, so it is returned as an error instead of a stream.
    const first = await reply
      .next()
      .catch((error: unknown) => ({ value: { error: JsonRpcTransportHandler.mapToJSONRPCError(error) } }));
    return toDispatchResult(authenticated, first.value as RpcReply, reply as AsyncIterable<RpcReply>);
  }
  const outcome = toDispatchResult(authenticated, reply);
  if ("error" in outcome || !METHODS_SHARED_WITH_LEGACY.includes(method)) return outcome;
  return { result: (context.legacyTask ? toLegacyTask : withPartTypes)(outcome.result as TaskV03) };
}

function toDispatchResult(
  { failure, limits }: AuthenticatedContext,
  { result, error }: RpcReply,
  more?: AsyncIterable<RpcReply>,
): DispatchResult {
  if (!error) return { result, more };
  const refusal = error as JsonRpcError;
  // Internal errors are rethrown, because the SDK would expose their messages, even a database's.
  if (refusal.code === INTERNAL_ERROR) throw failure ?? limits.exceeded ?? new Error(refusal.message);
  return { error: refusal };
}
