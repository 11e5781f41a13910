import "server-only";
import type * as z from "zod";
import { formatError } from "@/lib/network/errors";
import { type ChainClient, createChainClient } from "@/lib/network/network";
import { endpointTransport } from "@/lib/network/rpc/json-rpc";
import { formatZodIssues } from "@/lib/protocol/fields";
import { LIMITS } from "@/lib/protocol/limits";
import { getServerContext, type ServerContext } from "../context";
import { toOutageResponse } from "../db/outages";
import { BODY_IDLE_TIMEOUT_MS, BODY_TOTAL_TIMEOUT_MS } from "./body-timeouts";
import { CLIENT_INFO_HEADER, type ClientInfo } from "./client-info";
import { UploadReservation } from "./upload-budget";

/** An error whose status and message are sent to the client. */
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

/** The subset of `Request` that handlers use, which the fast path can supply cheaply. */
export type RouteRequest = Pick<Request, "method" | "url" | "signal"> & {
  headers: Pick<Headers, "get">;
  body: { values(options: { preventCancel: true }): AsyncIterable<Uint8Array> } | null;
};

export type RouteCall = ServerContext & {
  chain: ChainClient;
  request: RouteRequest;
  client: ClientInfo;
  params: Record<string, unknown>;
};

/** A handler's result is sent as JSON, unless it is a `Response`. */
export type RouteHandler = (call: RouteCall) => Promise<unknown>;

/** A JSON response with a custom status or headers. */
export class JsonReply {
  constructor(
    readonly value: unknown,
    readonly status = 200,
    readonly headers: Record<string, string> = {},
  ) {}
}

export const JSON_HEADERS = { "content-type": "application/json", "cache-control": "no-store" };

const getClientInfo = (request: RouteRequest): ClientInfo =>
  JSON.parse(request.headers.get(CLIENT_INFO_HEADER) ?? "");

let chain: ChainClient | undefined;

export async function runRoute(
  handler: RouteHandler,
  request: RouteRequest,
  params: RouteCall["params"],
): Promise<Response | JsonReply> {
  try {
    const client = getClientInfo(request);
    const context = getServerContext();
    chain ??= createChainClient(context.config, endpointTransport(context.rpc));
    const result = await handler({ ...context, chain, request, client, params });
    return result instanceof Response || result instanceof JsonReply ? result : new JsonReply(result);
  } catch (error) {
    if (error instanceof HttpError)
      return new JsonReply({ error: error.message }, error.status, error.headers);
    const outage = toOutageResponse(error);
    if (outage) return new JsonReply({ error: outage.message }, outage.status, outage.headers);
    if (!request.signal.aborted)
      getServerContext().logger.error(
        { method: request.method, path: new URL(request.url).pathname },
        formatError(error),
      );
    return new JsonReply({ error: "The console could not do that. Its log has the cause." }, 500);
  }
}

/** Wraps a `RouteHandler` as a Next route handler. */
export function route(handler: RouteHandler) {
  return async (request: Request, segment: { params: Promise<unknown> }): Promise<Response> => {
    const reply = await runRoute(handler, request, (await segment.params) as RouteCall["params"]);
    if (reply instanceof Response) return reply;
    return Response.json(reply.value, {
      status: reply.status,
      headers: { ...JSON_HEADERS, ...reply.headers },
    });
  };
}

const tooLarge = () => new HttpError(413, "The request is over the limit of 4 MiB.");

const tooSlow = (why: string) => new HttpError(408, `The request's body ${why}.`, { connection: "close" });

/** Reads the body. Rejects as soon as it exceeds 4 MiB, stalls, or does not fit in `UPLOAD_BUDGET`. */
export async function readBody(request: RouteRequest): Promise<Uint8Array> {
  const declared = Number(request.headers.get("content-length"));
  if (declared > LIMITS.blobBytes) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let reservation: UploadReservation | undefined;
  let idle: NodeJS.Timeout | undefined;
  let ended = false;

  async function collect(): Promise<void> {
    const deadline = Date.now() + BODY_TOTAL_TIMEOUT_MS;
    let size = 0;
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      if (ended) return;
      idle?.refresh();
      size += chunk.length;
      if (size > LIMITS.blobBytes) throw tooLarge();
      chunks.push(chunk);
      // The last chunk needs no reservation, so small requests succeed even when the budget is used up.
      if (size === declared) continue;
      if (Date.now() > deadline) throw tooSlow(`took more than ${BODY_TOTAL_TIMEOUT_MS / 1000} seconds`);
      reservation ??= new UploadReservation({
        token: getBearerToken(request),
        address: getClientInfo(request).address,
      });
      const refusal = reservation.grow(chunk.length);
      if (refusal) throw new HttpError(429, refusal, { "retry-after": "1" });
    }
  }

  try {
    await new Promise((resolve, reject) => {
      idle = setTimeout(
        () => reject(tooSlow(`stalled for ${BODY_IDLE_TIMEOUT_MS / 1000} seconds`)),
        BODY_IDLE_TIMEOUT_MS,
      );
      collect().then(resolve, reject);
    });
    return Buffer.concat(chunks);
  } finally {
    ended = true;
    clearTimeout(idle);
    // A read that stalled is still pending, and would keep the chunks in memory.
    chunks.length = 0;
    reservation?.release();
  }
}

export const readJsonRequest = async (request: RouteRequest): Promise<unknown> =>
  parseJson(await readBody(request));

export function parseJson(body: Uint8Array): unknown {
  if (exceedsDepth(body, LIMITS.jsonDepth))
    throw new HttpError(400, `The request is nested past the limit of ${LIMITS.jsonDepth} levels.`);
  try {
    return JSON.parse(decoder.decode(body));
  } catch {
    throw new JsonSyntaxError();
  }
}

const decoder = new TextDecoder();
const [QUOTE, BACKSLASH, BRACKET, END_BRACKET, BRACE, END_BRACE] = new TextEncoder().encode('"\\[]{}');

/** This runs before `JSON.parse`, which is slow on megabytes of nested brackets. */
function exceedsDepth(json: Uint8Array, levels: number): boolean {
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

export const getBearerToken = (request: RouteRequest): string | undefined =>
  /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];

export const parseQuery = <T>(schema: z.ZodType<T>, request: RouteRequest): T =>
  parseInput(schema, Object.fromEntries(new URL(request.url).searchParams));

export function parseInput<T>(schema: z.ZodType<T>, input: unknown): T {
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw new HttpError(400, formatZodIssues(parsed.error).slice(0, 500));
  return parsed.data;
}
