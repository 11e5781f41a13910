import "server-only";
import type * as z from "zod";
import { explain } from "@/lib/network/errors";
import { endpointTransport } from "@/lib/network/json-rpc";
import { connectLedger, type Ledger } from "@/lib/network/network";
import { describeIssues } from "@/lib/protocol/fields";
import { LIMITS } from "@/lib/protocol/limits";
import { CALLER_HEADER, type Caller } from "./caller";
import { currentContext, type ServerContext } from "./context";

/** A refusal whose message is meant for the caller. */
export class HttpError extends Error {
  override name = "HttpError";

  constructor(
    readonly status: number,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}

export class JsonSyntaxError extends HttpError {
  constructor() {
    super(400, "The request is not valid JSON.");
  }
}

/** As much of a `Request` as handlers use. */
export type Incoming = Pick<Request, "method" | "url" | "signal"> & {
  headers: Pick<Headers, "get">;
  body: { values(options: { preventCancel: true }): AsyncIterable<Uint8Array> } | null;
};

export type RouteCall = ServerContext & {
  ledger: Ledger;
  request: Incoming;
  caller: Caller;
  params: Record<string, unknown>;
};

/** What it returns is sent as JSON, unless it is a `Response`. */
export type RouteHandler = (call: RouteCall) => Promise<unknown>;

/** JSON with a status or headers of its own. */
export class JsonReply {
  constructor(
    readonly value: unknown,
    readonly status = 200,
    readonly headers: Record<string, string> = {},
  ) {}
}

export const JSON_HEADERS = { "content-type": "application/json", "cache-control": "no-store" };

let ledger: Ledger | undefined;

export async function answer(
  handler: RouteHandler,
  request: Incoming,
  params: RouteCall["params"],
): Promise<Response | JsonReply> {
  try {
    const caller: Caller = JSON.parse(request.headers.get(CALLER_HEADER) ?? "");
    const context = currentContext();
    ledger ??= connectLedger(context.facts, endpointTransport(context.rpc));
    const result = await handler({ ...context, ledger, request, caller, params });
    return result instanceof Response || result instanceof JsonReply ? result : new JsonReply(result);
  } catch (error) {
    if (error instanceof HttpError)
      return new JsonReply({ error: error.message }, error.status, error.headers);
    if (!request.signal.aborted)
      currentContext().logger.error(
        { method: request.method, path: new URL(request.url).pathname },
        explain(error),
      );
    return new JsonReply({ error: "The console could not do that. Its log has the cause." }, 500);
  }
}

/** Makes one of Next's route handlers. */
export function route(handler: RouteHandler) {
  return async (request: Request, segment: { params: Promise<unknown> }): Promise<Response> => {
    const reply = await answer(handler, request, (await segment.params) as RouteCall["params"]);
    if (reply instanceof Response) return reply;
    return Response.json(reply.value, {
      status: reply.status,
      headers: { ...JSON_HEADERS, ...reply.headers },
    });
  };
}

/** The body, refused as soon as it is known to pass 4 MiB. */
export async function readBody(request: Incoming): Promise<Uint8Array> {
  const tooLarge = () => new HttpError(413, "The request is over the limit of 4 MiB.");
  if (Number(request.headers.get("content-length")) > LIMITS.blobBytes) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > LIMITS.blobBytes) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export const readJson = async (request: Incoming): Promise<unknown> => parseJson(await readBody(request));

export function parseJson(body: Uint8Array): unknown {
  if (nestsPast(body, LIMITS.jsonDepth))
    throw new HttpError(400, `The request is nested past the limit of ${LIMITS.jsonDepth} levels.`);
  try {
    return JSON.parse(decoder.decode(body));
  } catch {
    throw new JsonSyntaxError();
  }
}

const decoder = new TextDecoder();
const [QUOTE, BACKSLASH, BRACKET, END_BRACKET, BRACE, END_BRACE] = new TextEncoder().encode('"\\[]{}');

/** It is asked before parsing, since megabytes of brackets take long to parse. */
function nestsPast(json: Uint8Array, levels: number): boolean {
  let inString = false;
  for (let index = 0, depth = 0; index < json.length; index++) {
    const byte = json[index];
    if (byte === QUOTE) inString = !inString;
    else if (inString) index += Number(byte === BACKSLASH);
    else if (byte === END_BRACKET || byte === END_BRACE) depth--;
    else if ((byte === BRACKET || byte === BRACE) && ++depth > levels) return true;
  }
  return false;
}

export const bearerOf = (request: Incoming): string | undefined =>
  /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];

export const parseQuery = <T>(schema: z.ZodType<T>, request: Incoming): T =>
  parseInput(schema, Object.fromEntries(new URL(request.url).searchParams));

export function parseInput<T>(schema: z.ZodType<T>, input: unknown): T {
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw new HttpError(400, describeIssues(parsed.error).slice(0, 500));
  return parsed.data;
}
