import { http, type Transport } from "viem";
import { readStream } from "@/lib/network/read-stream";
import type { HttpRequest, HttpResponse } from "./types";

export const MAX_RPC_BATCH = 100;

export async function sendHttp(
  url: URL,
  { timeoutMs, signal: stop, ...init }: HttpRequest,
): Promise<HttpResponse> {
  const timeout = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
  const signal = stop && timeout ? AbortSignal.any([stop, timeout]) : (stop ?? timeout);
  const response = await fetch(url, { ...init, signal } as RequestInit);
  const { ok, status, headers } = response;
  return {
    ...{ url: response.url, ok, status, headers },
    json: () => response.json(),
    text: () => response.text(),
    bytes: async () => new Uint8Array(await response.arrayBuffer()),
    chunks: () => readStream(response.body),
  };
}

/** Calls that are made together share a request. */
export const createRpcTransport = (url: string, { retryCount = 0 } = {}): Transport =>
  http(url, { batch: { batchSize: MAX_RPC_BATCH }, retryCount });
