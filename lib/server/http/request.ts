import type * as z from "zod";
import { formatZodIssues } from "@/lib/protocol/fields";
import { LIMITS } from "@/lib/protocol/limits";
import { CLIENT_INFO_HEADER, type ClientInfo, rateLimitKey } from "./client-info";
import { QuotaReservation } from "./quota-reservation";
import { HttpError, retryAfterHeader } from "./responses";

/** A request body times out when no data has arrived for this long. */
export const BODY_IDLE_TIMEOUT_MS = 15_000;

/** A request body must be complete within this time, even if data keeps arriving. */
export const BODY_TOTAL_TIMEOUT_MS = 120_000;

export class JsonSyntaxError extends HttpError {
  constructor() {
    super(400, "The request is not valid JSON.");
  }
}

/** The subset of `Request` that handlers use, which the fast path can supply cheaply. */
export type RouteRequest = Pick<Request, "method" | "url" | "signal"> & {
  headers: Pick<Headers, "get">;
  body: { values(options: { preventCancel: true }): AsyncIterable<Uint8Array> | Uint8Array[] } | null;
};

export type IncomingRequest = { request: RouteRequest; client: ClientInfo };

export const getClientInfo = (request: RouteRequest): ClientInfo =>
  JSON.parse(request.headers.get(CLIENT_INFO_HEADER) ?? "");

/** Limits the bytes of unfinished bodies in memory. A token is not verified yet, so its address counts too. */
function reserveUpload(reservation: QuotaReservation, request: RouteRequest, bytes: number): void {
  const [token, address] = [getBearerToken(request), rateLimitKey(getClientInfo(request))];
  const budgets = [
    { key: token ? `token ${token}` : `anonymous ${address}`, mib: 32, label: "one caller" },
    { key: `address ${address}`, mib: 64, label: "one address" },
    { key: "total", mib: 128, label: "all callers" },
  ];
  const over = budgets.find(({ key, mib }) => !reservation.take(`upload ${key}`, bytes, mib * 2 ** 20));
  if (!over) return;
  const message = `Unfinished uploads are over the limit of ${over.mib} MiB for ${over.label}. Try again shortly.`;
  throw new HttpError(429, message, retryAfterHeader(1000));
}

const tooLarge = () => new HttpError(413, "The request is over the limit of 4 MiB.");

const tooSlow = (why: string) => new HttpError(408, `The request's body ${why}.`, { connection: "close" });

/** Reads the body. Rejects as soon as it exceeds 4 MiB, stalls, or is over a budget for uploads. */
export async function readBody(request: RouteRequest): Promise<Uint8Array> {
  const declared = Number(request.headers.get("content-length"));
  if (declared > LIMITS.blobBytes) throw tooLarge();
  const chunks: Uint8Array[] = [];
  const reservation = new QuotaReservation();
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
      reserveUpload(reservation, request, chunk.length);
    }
  }

  try {
    await new Promise((resolve, reject) => {
      const onStall = () => reject(tooSlow(`stalled for ${BODY_IDLE_TIMEOUT_MS / 1000} seconds`));
      idle = setTimeout(onStall, BODY_IDLE_TIMEOUT_MS);
      collect().then(resolve, reject);
    });
    return Buffer.concat(chunks);
  } finally {
    ended = true;
    clearTimeout(idle);
    // A read that stalled is still pending, and would keep the chunks in memory.
    chunks.length = 0;
    reservation.release();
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

/** A parameter that is repeated becomes an array. */
export function getQuery({ url }: RouteRequest): object {
  const query = new URL(url).searchParams;
  const entries = [...new Set(query.keys())].map((name) => [name, query.getAll(name)] as const);
  return Object.fromEntries(entries.map(([name, values]) => [name, values.length > 1 ? values : values[0]]));
}

export function parseInput<T>(schema: z.ZodType<T>, input: unknown): T {
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw new HttpError(400, formatZodIssues(parsed.error).slice(0, 500));
  return parsed.data;
}
