import "server-only";
import type * as z from "zod";
import { explain } from "@/lib/network/errors";
import { endpointTransport } from "@/lib/network/json-rpc";
import { connectLedger, type Ledger } from "@/lib/network/network";
import { describeIssues } from "@/lib/protocol/fields";
import { LIMITS } from "@/lib/protocol/limits";
import { BODY_IDLE_MS, BODY_TOTAL_MS } from "./body-timeouts";
import { CALLER_HEADER, type Caller } from "./caller";
import { currentContext, type ServerContext } from "./context";
import { outageOf } from "./outages";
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

const callerOf = (request: Incoming): Caller => JSON.parse(request.headers.get(CALLER_HEADER) ?? "");

let ledger: Ledger | undefined;

export async function answer(
  handler: RouteHandler,
  request: Incoming,
  params: RouteCall["params"],
): Promise<Response | JsonReply> {
  try {
    const caller = callerOf(request);
    const context = currentContext();
    ledger ??= connectLedger(context.facts, endpointTransport(context.rpc));
    const result = await handler({ ...context, ledger, request, caller, params });
    return result instanceof Response || result instanceof JsonReply ? result : new JsonReply(result);
  } catch (error) {
    if (error instanceof HttpError)
      return new JsonReply({ error: error.message }, error.status, error.headers);
    const outage = outageOf(error);
    if (outage) return new JsonReply({ error: outage.message }, outage.status, outage.headers);
    if (!request.signal.aborted)
      currentContext().logger.error(
        { method: request.method, path: new URL(request.url).pathname },
        explain(error),
      );
    return new JsonReply({ error: "The console could not do that. Its log has the cause." }, 500);
  }
}

/** Wraps a `RouteHandler` as a Next route handler. */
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

const tooLarge = () => new HttpError(413, "The request is over the limit of 4 MiB.");

const tooSlow = (why: string) => new HttpError(408, `The request's body ${why}.`, { connection: "close" });

/** Reads the body. Rejects as soon as it exceeds 4 MiB, stalls, or does not fit in `UPLOAD_BUDGET`. */
export async function readBody(request: Incoming): Promise<Uint8Array> {
  const declared = Number(request.headers.get("content-length"));
  if (declared > LIMITS.blobBytes) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let reservation: UploadReservation | undefined;
  let idle: NodeJS.Timeout | undefined;
  let ended = false;

  async function collect(): Promise<void> {
    const deadline = Date.now() + BODY_TOTAL_MS;
    let size = 0;
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      if (ended) return;
      idle?.refresh();
      size += chunk.length;
      if (size > LIMITS.blobBytes) throw tooLarge();
      chunks.push(chunk);
      // The last chunk needs no reservation, so small requests succeed even when the budget is used up.
      if (size === declared) continue;
      if (Date.now() > deadline) throw tooSlow(`took more than ${BODY_TOTAL_MS / 1000} seconds`);
      reservation ??= new UploadReservation({ token: bearerOf(request), address: callerOf(request).address });
      const refusal = reservation.grow(chunk.length);
      if (refusal) throw new HttpError(429, refusal, { "retry-after": "1" });
    }
  }

  try {
    await new Promise((resolve, reject) => {
      idle = setTimeout(() => reject(tooSlow(`stalled for ${BODY_IDLE_MS / 1000} seconds`)), BODY_IDLE_MS);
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

/** This runs before `JSON.parse`, which is slow on megabytes of nested brackets. */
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
