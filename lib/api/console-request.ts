import * as z from "zod";
import { sendHttp } from "#http";
import { TransientError } from "@/lib/network/errors";
import { defineError } from "@/lib/protocol/errors";
import type { HttpResponse } from "./http/types";

const TIMEOUT_MS = 60_000;

/** An HTTP error response from the console. */
export class ConsoleError extends defineError("ConsoleError", "CONSOLE_ERROR") {
  constructor(
    readonly status: number,
    message: string,
    /** False if the response came from something else at that address, such as a proxy. */
    readonly fromConsole = true,
    readonly headers?: Headers,
  ) {
    super(message);
  }

  get transient(): boolean {
    return this.status === 408 || this.status === 429 || this.status >= 500;
  }
}

export type ConsoleRequest = {
  method?: string;
  json?: unknown;
  bytes?: Uint8Array;
  token?: string;
  signal?: AbortSignal;
  /** The response stays open, so the request has no time limit. */
  streams?: boolean;
  /** An error status whose response is returned instead of thrown. */
  degradedStatus?: number;
};

export async function requestConsole(
  url: string | URL,
  { method, json, bytes, token, signal, streams, degradedStatus }: ConsoleRequest = {},
): Promise<HttpResponse> {
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
  const body = bytes ?? JSON.stringify(json);
  if (body) headers["content-type"] = bytes ? "application/octet-stream" : "application/json";
  const timeoutMs = streams ? undefined : TIMEOUT_MS;
  const request = { method: method ?? (body ? "POST" : "GET"), headers, body, signal, timeoutMs };
  const response = await sendHttp(new URL(url), request).catch((cause: unknown) => {
    const message = `No console answers at ${new URL(url).origin}. Check that it is running.`;
    throw new TransientError(message, { code: "UNREACHABLE", cause });
  });
  if (response.ok || response.status === degradedStatus) return response;
  const problem = z.object({ error: z.string() }).safeParse(await response.json().catch(() => undefined));
  const message = problem.data?.error ?? `${url} answered with status ${response.status}.`;
  throw new ConsoleError(response.status, message, problem.success, response.headers);
}
