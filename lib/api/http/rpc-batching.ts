import { HttpRequestError, RpcRequestError, TimeoutError } from "viem";
import { afterThisTick } from "#tick";
import { hasCause } from "@/lib/network/errors";
import type { RpcCall } from "@/lib/network/rpc/json-rpc";
import { MAX_RPC_BATCH } from "./portable";
import type { HttpRequest, HttpResponse } from "./types";

const TIMEOUT_MS = 10_000;

type Reply = { id?: unknown; result?: unknown; error?: { code: number; message: string } };
type PendingCall = { call: RpcCall; resolve(result: unknown): void; reject(error: unknown): void };

const NO_REPLY = { code: -32603, message: "Missing response for request." };

/** Batches calls as viem's HTTP transport does, with the same errors, but for any HTTP client and with no timer. */
export function createBatchingRequest(
  url: URL,
  send: (url: URL, request: HttpRequest) => Promise<HttpResponse>,
): (call: RpcCall) => Promise<unknown> {
  const pending: PendingCall[] = [];

  async function post(calls: RpcCall[]): Promise<Reply[]> {
    const body = calls.map(({ method, params }, id) => ({ jsonrpc: "2.0", id, method, params }));
    const about = { body, url: url.href };
    const fail = (cause: Error): never => {
      const timedOut = hasCause(cause, (each) => Reflect.get(each, "name") === "TimeoutError");
      throw timedOut ? new TimeoutError(about) : new HttpRequestError({ ...about, cause });
    };
    const headers = { "content-type": "application/json" };
    const request = { method: "POST", headers, body: JSON.stringify(body), timeoutMs: TIMEOUT_MS };
    const response = await send(url, request).catch(fail);
    const json: Reply | Reply[] | null = await response.json().catch(response.ok ? fail : () => null);
    const replies = [json ?? []].flat();
    if (response.ok && replies.length >= calls.length) return replies;
    // A server that refuses a whole batch answers with one error.
    const error = replies.length === 1 ? replies[0]?.error : undefined;
    const refusal = {
      ...about,
      headers: response.headers,
      status: response.ok ? undefined : response.status,
    };
    if (typeof error?.code === "number") throw new RpcRequestError({ ...refusal, error });
    throw new HttpRequestError({ ...refusal, details: JSON.stringify(error) });
  }

  async function sendBatch(batch: PendingCall[]): Promise<void> {
    try {
      const replies = new Map(
        (await post(batch.map(({ call }) => call))).map((each) => [Number(each.id ?? -1), each]),
      );
      for (const [id, { call, resolve, reject }] of batch.entries()) {
        const { error, result } = replies.get(id) ?? { error: replies.get(-1)?.error ?? NO_REPLY };
        if (error) reject(new RpcRequestError({ body: call, error, url: url.href }));
        else resolve(result);
      }
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }

  function flush(): void {
    while (pending.length > 0) void sendBatch(pending.splice(0, MAX_RPC_BATCH));
  }

  return (call) =>
    new Promise((resolve, reject) => {
      if (pending.push({ call, resolve, reject }) === 1) afterThisTick(flush);
    });
}
