import { HttpRequestError } from "viem";
import * as z from "zod";
import type { RpcCall, RpcEndpoint, RpcResponse } from "./json-rpc";
import { findUrlSecrets, redactUrlSecrets } from "./url-secrets";

/** Providers limit a batch, most of them to 100 calls. */
const BATCH_SIZE = 50;
const TIMEOUT_MS = 30_000;

const responseSchema = z.object({
  id: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() }).nullish(),
});

/** Connects to a remote node. Its URL often contains an API key, so the URL is redacted from all errors. */
export function createHttpEndpoint(url: string, token?: string): RpcEndpoint {
  const { origin, pathname, search, username, password } = new URL(url);
  const scrub = (text: string) => redactUrlSecrets(text, [url, ...findUrlSecrets(url)]);
  const headers = new Headers({ "content-type": "application/json" });
  if (token) headers.set("authorization", `Bearer ${token}`);
  if (username || password)
    headers.set("authorization", `Basic ${btoa(decodeURIComponent(`${username}:${password}`))}`);

  async function post(calls: RpcCall[]): Promise<RpcResponse[]> {
    const requests = calls.map(({ method, params = [] }, id) => ({ jsonrpc: "2.0", id, method, params }));
    const body = JSON.stringify(calls.length === 1 ? requests[0] : requests);
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(origin + pathname + search, { method: "POST", headers, body, signal }).catch(
      () => undefined,
    );
    const json: unknown = await response?.json().catch(() => undefined);
    const responses = z.array(responseSchema).safeParse([json].flat()).data ?? [];
    const { status } = response ?? {};
    if (status === 429) return calls.map(() => ({ error: { code: 429, message: "Too many requests." } }));
    const hasResponse = responses.some(({ error, result }) => error || result !== undefined);
    if (!hasResponse && (!status || status >= 500 || status < 400)) throw new HttpRequestError({ url: "" });
    // The provider rejected the whole batch (unsupported, or too large), so send each call separately.
    if (calls.length > 1 && !Array.isArray(json))
      return (await Promise.all(calls.map((call) => post([call])))).flat();
    return calls.map((_, id) => {
      const { result, error } =
        (calls.length === 1 ? responses[0] : responses.find((each) => each.id === id)) ?? {};
      if (error) return { error: JSON.parse(scrub(JSON.stringify(error))) };
      return result === undefined
        ? { error: { code: -32603, message: `The provider answered with status ${status}.` } }
        : { result };
    });
  }

  return async (calls) => {
    const batches = Array.from({ length: Math.ceil(calls.length / BATCH_SIZE) }, (_, index) =>
      post(calls.slice(index * BATCH_SIZE, (index + 1) * BATCH_SIZE)),
    );
    return (await Promise.all(batches)).flat();
  };
}
