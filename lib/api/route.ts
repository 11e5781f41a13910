import * as z from "zod";
import { nameField } from "@/lib/protocol/fields";

type RouteSchemas = {
  /** One field for each `[segment]` of the path. */
  params?: z.ZodObject;
  query?: z.ZodObject;
  /** Without it, the route has no body, or one that is not JSON of ours, which its handler reads. */
  body?: z.ZodType;
  /** Without it, the handler builds the response, and a client gets that unread. */
  response?: z.ZodType;
  /** An error status that also comes with `response`. */
  degradedStatus?: number;
  /** Every task, message or poll passes through this route, so the server handles it without Next's router. */
  fastPath?: boolean;
  /** The fast path gzips this route's large replies, as Next does for the routes that it serves. */
  compress?: boolean;
};

export type HttpMethod = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

/** One entry of the API contract. `path` is written as its folder in `app/`. */
export type ApiRoute = RouteSchemas & { method: HttpMethod; path: string };

export function route<Schemas extends RouteSchemas>(method: HttpMethod, path: string, schemas: Schemas) {
  return { method, path, ...schemas };
}

export const agentParams = z.object({ name: nameField });

/** A route under `/api/agents/[name]/`. */
export function agentRoute<Schemas extends RouteSchemas>(method: HttpMethod, path: string, schemas: Schemas) {
  return { method, path: `/api/agents/[name]/${path}`, params: agentParams, ...schemas };
}

/** The parsed value of one part of a route, or `Otherwise` if the route does not declare that part. */
export type ParsedRoutePart<Route, Part extends keyof RouteSchemas, Otherwise = undefined> =
  Route extends Record<Part, infer Schema> ? z.output<Schema> : Otherwise;
