import type { IncomingMessage } from "node:http";
import * as z from "zod";
import { readResponseBody, sendEgressRequest } from "@/lib/a2a/guards/egress";
import { formatError, parseRetryAfter } from "@/lib/network/errors";
import { backoffDelay, fixedDelay, withRetry } from "@/lib/network/retry";
import { TurnError } from "../../backend";

const MAX_RETRIES = 4;
const MAX_PAUSE_MS = 60_000;
const MAX_MESSAGE_LENGTH = 1000;

export type ModelServer = { url: string; key?: string };

type ModelRequest = { signal: AbortSignal; headers?: Record<string, string>; body?: string };

/** The server answered with a status other than 200. */
export class ModelServerError extends TurnError {
  constructor(
    readonly status: number,
    detail: string,
    /** Set only if the request may be repeated. */
    readonly retryAfterMs?: number,
  ) {
    super(`The model's server answered with status ${status}. ${detail}`.trim());
  }
}

const outOfCreditSchema = z.object({ error: z.object({ code: z.literal("insufficient_quota") }) });

/**
 * Retries only a 429 or a 503, because after any other failure an agent's tools may already have run.
 * Redirects are not followed, so the API key reaches no other host.
 */
export function requestModel(
  server: ModelServer,
  path: string,
  request: ModelRequest,
): Promise<IncomingMessage> {
  const url = `${server.url}/${path}`;
  const headers = { ...request.headers, ...(server.key && { authorization: `Bearer ${server.key}` }) };
  async function attempt(retries: number): Promise<IncomingMessage> {
    const sending = sendEgressRequest({ ...request, url, headers, allowPrivate: true });
    const response = await sending.catch((error: unknown) => {
      throw new TurnError(`The model's server cannot be reached. ${formatError(error)}`);
    });
    const { statusCode: status = 0 } = response;
    if (status === 200) return response;
    const body = await readResponseBody(response).catch(() => undefined);
    const requested =
      Number(response.headers["retry-after-ms"]) || parseRetryAfter(response.headers["retry-after"]);
    const pause = requested ?? backoffDelay(retries);
    const transient = [429, 503].includes(status) && !outOfCreditSchema.safeParse(body).success;
    // The body of a 401 may quote part of the API key, so it is not shown.
    const detail = status === 401 ? "Check the API key." : extractErrorMessage(body);
    throw new ModelServerError(status, detail, transient && pause <= MAX_PAUSE_MS ? pause : undefined);
  }
  return withRetry(attempt, {
    // The error has the whole delay, because the server may ask for a shorter one than the back-off.
    backoff: fixedDelay(0),
    retryCount: MAX_RETRIES,
    shouldRetry: (error) => error instanceof ModelServerError && error.retryAfterMs !== undefined,
    signal: request.signal,
  });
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
  return modelsSchema.safeParse(await readResponseBody(response)).data?.data.map(({ id }) => id) ?? [];
}
