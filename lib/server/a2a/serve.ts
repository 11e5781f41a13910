import {
  A2A_ERROR_CODES,
  A2aRequestError,
  type JsonRpcError,
  restStatusOf,
  toRestError,
  withErrorInfo,
} from "@/lib/a2a/dialects/errors";
import { type JsonRpcId, majorMinor } from "@/lib/a2a/dialects/requests";
import { tokenSuffix } from "@/lib/a2a/endpoint";
import { formatError } from "@/lib/network/errors";
import { tryNormalizeName } from "@/lib/protocol/names";
import { type AgentEndpoint, readEndpoint } from "../agents/endpoints";
import { hashToken, isTokenActive, readAllTokens } from "../agents/tokens";
import { authenticateCaller, CallRateLimitError, rejectCaller } from "../auth/callers";
import { findAllowlistEntry } from "../config/allowed-names";
import type { RouteContext } from "../context";
import { ignoreWriteFailure, toOutageResponse } from "../db/outages";
import { eventStreamResponse } from "../http/event-stream";
import { getBearerToken } from "../http/request";
import { JsonReply, type Reply } from "../http/responses";
import { CallerLimits } from "./caller-limits";
import { serveAgentCard } from "./card";
import { type DispatchSuccess, dispatchCall } from "./dispatch";
import { readRestCall, readRpcCall } from "./read-call";
import { type A2aRequestContext, callerAuditEntry } from "./request-context";

const CARD_PATH = /^(\.well-known\/agent(-card)?\.json)?$/;

type EndpointCall = RouteContext & { params: { name: string; path: string[] } };

/** How to format the response. JSON-RPC is served at the endpoint's URL, and REST at paths below it. */
type Binding = { rest: boolean; id: JsonRpcId; errorsAsEvents?: boolean };

/** A2A 0.3 clients hide the error unless the response to these methods is an event stream. */
const V03_STREAM_METHODS = ["message/stream", "tasks/resubscribe"];

const acceptsEvents = ({ headers }: RouteContext["request"]): boolean =>
  headers.get("accept")?.includes("text/event-stream") ?? false;

const UNKNOWN_FAILURE = { status: 500, message: "The console could not do that. Try again." };
const noEndpointError = () =>
  new A2aRequestError(A2A_ERROR_CODES.REFUSED, "No agent of that name has an A2A endpoint enabled here.", {
    status: 404,
  });

/** Handles every request to an agent's A2A URL. A GET of the URL itself also returns the agent card. */
export async function serveEndpoint(call: EndpointCall): Promise<Reply> {
  const { request, params } = call;
  const path = params.path.join("/");
  const binding: Binding = { rest: path !== "", id: null };
  let context: A2aRequestContext | undefined;
  try {
    const endpoint = await findEndpoint(call, params.name);
    const version = majorMinor(
      request.headers.get("a2a-version") ?? new URL(request.url).searchParams.get("A2A-Version"),
    );
    if (CARD_PATH.test(path) && request.method !== "POST") {
      if (!endpoint.settings.enabled) throw noEndpointError();
      return await serveAgentCard(call, endpoint, version);
    }
    context = { call, endpoint, action: "call" };
    if (!endpoint.settings.enabled) await rejectCaller(call, noEndpointError());
    const principal = await authenticateCaller(call, endpoint);
    const limits = new CallerLimits(`${endpoint.id} ${principal.caller}`);
    call.whenClosed(call.client.requestId, () => limits.release());
    const authenticated = Object.assign(context, { principal, limits });
    limits.reserveRequest();
    const rpc = binding.rest
      ? await readRestCall(request, path, limits)
      : await readRpcCall(request, limits, (id) => Object.assign(binding, { id }));
    binding.errorsAsEvents = V03_STREAM_METHODS.includes(rpc.method) && acceptsEvents(request);
    const outcome = await dispatchCall(authenticated, rpc, version);
    await ("error" in outcome ? audit(context, "refused", outcome.error.message) : audit(context, "ok"));
    return "error" in outcome ? errorResponse(binding, outcome.error) : successResponse(binding, outcome);
  } catch (error) {
    if (!(error instanceof A2aRequestError)) {
      const outage = toOutageResponse(error);
      if (!outage && !request.signal.aborted) call.logger.error({ part: "a2a" }, formatError(error));
      const { message, ...http } = outage ?? UNKNOWN_FAILURE;
      return errorResponse(binding, { code: A2A_ERROR_CODES.INTERNAL_ERROR, message }, http);
    }
    if (context && (!(error instanceof CallRateLimitError) || error.audited))
      await audit(context, "refused", error.message);
    return errorResponse(binding, withErrorInfo(error), error.http);
  }
}

async function audit(context: A2aRequestContext, outcome: "ok" | "refused", detail?: string): Promise<void> {
  if (context.audited || context.skipAudit) return;
  const entry = {
    ...callerAuditEntry(context, outcome, detail),
    ...(!context.principal && (await identifyRejectedToken(context))),
  };
  await context.call.taskLog.audit(entry).catch(ignoreWriteFailure);
}

/** Identifies a rejected caller by its current or revoked token, for the owner's audit log only. */
async function identifyRejectedToken({ call, endpoint }: A2aRequestContext) {
  const hash = hashToken(getBearerToken(call.request) ?? "");
  const token = (await readAllTokens(call.db, endpoint.id)).find((each) => each.hash === hash);
  if (!token) return undefined;
  const detail = isTokenActive(token)
    ? "The endpoint is off."
    : `The token ${tokenSuffix(token.id)} has been revoked.`;
  return { caller: token.id, actor: token.label, detail };
}

async function findEndpoint(call: RouteContext, typedName: string): Promise<AgentEndpoint> {
  const name = tryNormalizeName(typedName);
  if (!name || !findAllowlistEntry(call, name)) throw noEndpointError();
  const endpoint = await readEndpoint(call, name, await call.lookUpOwner(name));
  if (!endpoint.stored) throw noEndpointError();
  return endpoint;
}

function errorResponse(binding: Binding, error: JsonRpcError, http?: A2aRequestError["http"]): Reply {
  const { rest, id, errorsAsEvents } = binding;
  if (errorsAsEvents && !http) return eventStreamResponse({ jsonrpc: "2.0", id, error }, [].values());
  if (!rest) return new JsonReply({ jsonrpc: "2.0", id, error }, http?.status, http?.headers);
  const status = http?.status ?? restStatusOf(error);
  return new JsonReply(toRestError(error, status), status, http?.headers);
}

function successResponse({ rest, id }: Binding, { result, more }: DispatchSuccess): Reply {
  const wrap = (value: unknown) => (rest ? (value ?? {}) : { jsonrpc: "2.0", id, result: value });
  if (!more) return new JsonReply(wrap(result));
  async function* wrapAll(replies: AsyncIterable<{ result?: unknown }>): AsyncGenerator<unknown> {
    for await (const reply of replies) yield wrap(reply.result);
  }
  return eventStreamResponse(wrap(result), wrapAll(more));
}
