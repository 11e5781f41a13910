import type { ApiRoute, ParsedRoutePart } from "@/lib/api/route";
import { formatError } from "@/lib/network/errors";
import { type ChainClient, createChainClient } from "@/lib/network/network";
import { endpointTransport } from "@/lib/network/rpc/json-rpc";
import { getServerContext, type RouteContext } from "../context";
import { toOutageResponse } from "../db/outages";
import { getClientInfo, getQuery, parseInput, type RouteRequest, readJsonRequest } from "../http/request";
import { HttpError, JsonReply, type Reply } from "../http/responses";

type GuardCall<Route> = RouteContext & { params: ParsedRoutePart<Route, "params"> };
type HandlerCall<Route> = GuardCall<Route> & {
  query: ParsedRoutePart<Route, "query">;
  body: ParsedRoutePart<Route, "body">;
};

type Result<Route> = Route extends { response: unknown }
  ? ParsedRoutePart<Route, "response"> | JsonReply<ParsedRoutePart<Route, "response">>
  : Reply;

/** A Next route handler, with its entry in the contract and the function that the fast path runs. */
export type RouteHandler = {
  (request: Request, segment: { params: Promise<unknown> }): Promise<Response>;
  route: ApiRoute;
  run(call: RouteContext, params: unknown): Promise<unknown>;
};

/** The guard of a route that needs no session, or whose handler decides from the request's content. */
export const allowAnyone = (): undefined => undefined;

/**
 * Binds a handler to its entry in the contract. `guard` runs before the query and the body are read, so that a
 * rejected client costs little. The handler gets its result.
 */
export function handle<Route extends ApiRoute, Granted>(
  route: Route,
  guard: (call: GuardCall<Route>) => Granted | Promise<Granted>,
  handler: (call: HandlerCall<Route>, granted: Granted) => Result<Route> | Promise<Result<Route>>,
): RouteHandler {
  async function run(base: RouteContext, params: unknown): Promise<unknown> {
    const call = Object.assign(base, { params: route.params && parseInput(route.params, params) });
    const granted = await guard(call as GuardCall<Route>);
    const query = route.query && parseInput(route.query, getQuery(call.request));
    const body = route.body && parseInput(route.body, await readJsonRequest(call.request));
    return handler(Object.assign(call, { query, body }) as HandlerCall<Route>, granted);
  }
  async function nextHandler(request: Request, segment: { params: Promise<unknown> }): Promise<Response> {
    const reply = await respond(run, request, await segment.params);
    return reply instanceof Response ? reply : Response.json(reply.value, reply);
  }
  return Object.assign(nextHandler, { route, run });
}

// Each bundle has its own client, because viem recognises its errors with `instanceof`.
let chain: ChainClient | undefined;

/** Runs a handler, and turns its result or its error into a response. */
export async function respond(
  run: RouteHandler["run"],
  request: RouteRequest,
  params: unknown,
): Promise<Reply> {
  const context = getServerContext();
  try {
    chain ??= createChainClient(context.config, endpointTransport(context.rpc));
    const result = await run(
      Object.assign({}, context, { chain, request, client: getClientInfo(request) }),
      params,
    );
    return result instanceof Response || result instanceof JsonReply ? result : new JsonReply(result);
  } catch (error) {
    const known = error instanceof HttpError ? error : toOutageResponse(error);
    if (known) return new JsonReply({ error: known.message }, known.status, known.headers);
    const fields = { method: request.method, path: new URL(request.url).pathname };
    if (!request.signal.aborted) context.logger.error(fields, formatError(error));
    return new JsonReply({ error: "The console could not do that. Its log has the cause." }, 500);
  }
}
