import { setTimeout as sleep } from "node:timers/promises";
import { Agent, type Dispatcher, request } from "undici";
import * as z from "zod";
import { formatError } from "@/lib/network/errors";
import { LIMITS } from "@/lib/protocol/limits";
import { TurnError } from "../../backend";

const MAX_TRIES = 5;
const MAX_PAUSE_MS = 60_000;
const MAX_BODY_BYTES = 4 * LIMITS.outputBytes;
const MAX_MESSAGE_LENGTH = 1000;

/** Turns off undici's 300-second time-outs. A model may take longer, so only the signal ends a request. */
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

export type ModelServer = { url: string; key?: string };
export type ModelResponse = Dispatcher.ResponseData;

type ModelRequest = { signal: AbortSignal; headers?: Record<string, string>; body?: string };

/** The server answered with a status other than 200. */
export class ModelServerError extends TurnError {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(`The model's server answered with status ${status}. ${detail}`.trim());
  }
}

/**
 * Retries only a 429 or a 503, because after any other failure an agent's tools may already have run.
 * Redirects are not followed, so the API key reaches no other host.
 */
export async function requestModel(
  { url, key }: ModelServer,
  path: string,
  { headers, body, signal }: ModelRequest,
): Promise<ModelResponse> {
  for (let tries = 1; ; tries++) {
    const response = await request(`${url}/${path}`, {
      method: body === undefined ? "GET" : "POST",
      headers: { ...headers, ...(key && { authorization: `Bearer ${key}` }) },
      body,
      signal,
      dispatcher,
    }).catch((error: NodeJS.ErrnoException) => {
      const reason =
        error.code === "ECONNREFUSED" ? "Nothing is listening at its address." : formatError(error);
      throw new TurnError(`The model's server cannot be reached. ${reason}`);
    });
    const status = response.statusCode;
    if (status === 200) return response;
    const errorBody = await readModelBody(response).catch(() => undefined);
    const pause = retryAfterMs(response) ?? 500 * 2 ** tries;
    const outOfCredit = quotaSchema.safeParse(errorBody).success;
    if (![429, 503].includes(status) || outOfCredit || tries === MAX_TRIES || pause > MAX_PAUSE_MS) {
      // The body of a 401 may quote part of the API key, so it is not shown.
      throw new ModelServerError(
        status,
        status === 401 ? "Check OPENAI_API_KEY." : extractErrorMessage(errorBody),
      );
    }
    await sleep(pause, undefined, { signal });
  }
}

const quotaSchema = z.object({ error: z.object({ code: z.literal("insufficient_quota") }) });

function retryAfterMs({ headers }: ModelResponse): number | undefined {
  const header = String(headers["retry-after"]);
  const ms =
    Number(headers["retry-after-ms"]) ||
    (/^[\d.]+$/.test(header) ? 1000 * Number(header) : Date.parse(header) - Date.now());
  return ms >= 0 ? ms : undefined;
}

export function parseJsonOrText(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    return text;
  }
}

/** The body's JSON value, or its text if it is not JSON. */
export async function readModelBody({ body }: ModelResponse): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new TurnError("The model's answer is over the limit of 16 MiB.");
    chunks.push(chunk);
  }
  return parseJsonOrText(Buffer.concat(chunks).toString());
}

/** Reads OpenAI's `error.message`, vLLM's `message`, FastAPI's `detail`, or a plain-text body. */
export function extractErrorMessage(body: unknown, depth = 0): string {
  if (typeof body === "string") return /^\s*</.test(body) ? "" : body.trim().slice(0, MAX_MESSAGE_LENGTH);
  if (typeof body !== "object" || body === null || depth > 4) return "";
  const members = Array.isArray(body)
    ? body.slice(0, 1)
    : ["message", "error", "errors", "detail", "msg"].map((name): unknown => Reflect.get(body, name));
  return members.map((member) => extractErrorMessage(member, depth + 1)).find(Boolean) ?? "";
}

const modelsSchema = z.object({ data: z.array(z.object({ id: z.string() })) });

export async function listModels(server: ModelServer): Promise<string[]> {
  const response = await requestModel(server, "models", { signal: AbortSignal.timeout(30_000) });
  return modelsSchema.safeParse(await readModelBody(response)).data?.data.map(({ id }) => id) ?? [];
}
