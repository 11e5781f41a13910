import type * as z from "zod";
import { InvalidInputError } from "@/lib/protocol/errors";
import { type ConsoleRequest, requestConsole } from "./console-request";
import type { HttpResponse } from "./http/types";
import type { ApiRoute, ParsedRoutePart } from "./route";

type Input<Route, Part extends string> = Route extends Record<Part, infer Schema> ? z.input<Schema> : never;

/** The path's parameters by name, and the `query` and `body` that the route declares. */
export type RouteInput<Route> = Pick<ConsoleRequest, "bytes" | "token" | "signal" | "streams"> &
  (Route extends { params: unknown } ? Input<Route, "params"> : unknown) &
  (Route extends { query: unknown } ? { query: Input<Route, "query"> } : unknown) &
  (Route extends { body: unknown } ? { body: Input<Route, "body"> } : unknown);

export type RouteOutput<Route> = ParsedRoutePart<Route, "response", HttpResponse>;

/** Calls a route of the contract, and parses its response. */
export type ApiClient = <Route extends ApiRoute>(
  route: Route,
  input: RouteInput<Route>,
) => Promise<RouteOutput<Route>>;

export type SendRequest = (path: string, request: ConsoleRequest) => Promise<HttpResponse>;

/** Appends a query string. An array repeats its parameter, and empty values are omitted. */
export function withQuery(path: string, fields: object = {}): string {
  const pairs = Object.entries(fields).flatMap(([name, value]) =>
    [value ?? []].flat().flatMap((each) => (each === "" ? [] : [[name, `${each}`]])),
  );
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path;
}

export function createApiClient(send: SendRequest): ApiClient {
  async function call(
    { method, path, response: schema, degradedStatus }: ApiRoute,
    input: ConsoleRequest & { query?: object; body?: unknown },
  ): Promise<unknown> {
    const { query, body, bytes, token, signal, streams } = input;
    const filled = path.replace(/\[(\w+)\]/g, (_, param) => encodeURIComponent(Reflect.get(input, param)));
    const request = { method, json: body, bytes, token, signal, streams, degradedStatus };
    const response = await send(withQuery(filled, query), request);
    if (!schema) return response;
    const { data, error } = schema.safeParse(await response.json().catch(() => undefined));
    if (!error) return data;
    const message = `Unexpected response from ${response.url}. Is it a Hermes Console?`;
    throw new InvalidInputError("INVALID_CONFIG", message, { cause: error });
  }
  return call as ApiClient;
}

/** A client that does not sign in. */
export const anonymousClient = (consoleUrl: string): ApiClient =>
  createApiClient((path, request) => requestConsole(new URL(path, consoleUrl), request));
