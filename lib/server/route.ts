import "server-only";
import type * as z from "zod";
import { explain } from "@/lib/network/errors";
import { endpointTransport } from "@/lib/network/json-rpc";
import { connectLedger, type Ledger } from "@/lib/network/network";
import { describeIssues } from "@/lib/protocol/fields";
import { LIMITS } from "@/lib/protocol/limits";
import { fromUtf8 } from "@/lib/protocol/text";
import { CALLER_HEADER, type Caller } from "./caller";
import { currentContext, type ServerContext } from "./context";

/** A refusal whose message is meant for the caller. */
export class HttpError extends Error {
  override name = "HttpError";

  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export type RouteCall = ServerContext & {
  ledger: Ledger;
  request: Request;
  caller: Caller;
  params: Record<string, string>;
};

type NextHandler = (request: Request, segment: { params: Promise<unknown> }) => Promise<Response>;

let ledger: Ledger | undefined;

/** Wraps a route handler. What it returns is sent as JSON, unless it is a `Response`. */
export function route(handler: (call: RouteCall) => Promise<unknown>): NextHandler {
  return async (request, segment) => {
    try {
      const context = currentContext();
      ledger ??= connectLedger(context.facts, endpointTransport(context.rpc));
      const caller: Caller = JSON.parse(request.headers.get(CALLER_HEADER) ?? "");
      const params = (await segment.params) as Record<string, string>;
      const result = await handler({ ...context, ledger, request, caller, params });
      return result instanceof Response
        ? result
        : Response.json(result, { headers: { "cache-control": "no-store" } });
    } catch (error) {
      if (error instanceof HttpError)
        return Response.json({ error: error.message }, { status: error.status });
      if (!request.signal.aborted)
        console.error(`${request.method} ${new URL(request.url).pathname}: ${explain(error)}`);
      return Response.json(
        { error: "The console could not do that. Its log has the cause." },
        { status: 500 },
      );
    }
  };
}

/** The body, refused as soon as it is known to pass 4 MiB. */
export async function readBody(request: Request): Promise<Uint8Array> {
  const tooLarge = new HttpError(413, "The request is over the limit of 4 MiB.");
  if (Number(request.headers.get("content-length")) > LIMITS.blobBytes) throw tooLarge;
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > LIMITS.blobBytes) throw tooLarge;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readJson(request: Request): Promise<unknown> {
  const text = fromUtf8(await readBody(request));
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw new HttpError(400, "The request is not valid JSON.");
  }
  if (nestsPast(json, LIMITS.jsonDepth)) {
    throw new HttpError(400, `The request is nested past the limit of ${LIMITS.jsonDepth} levels.`);
  }
  return json;
}

function nestsPast(value: unknown, levels: number): boolean {
  if (value === null || typeof value !== "object") return false;
  return levels === 0 || Object.values(value).some((member) => nestsPast(member, levels - 1));
}

export function parseInput<T>(schema: z.ZodType<T>, input: unknown): T {
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw new HttpError(400, describeIssues(parsed.error).slice(0, 500));
  return parsed.data;
}
