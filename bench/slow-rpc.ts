// A console proxy that delays RPC requests, limits log ranges, and scales up block numbers (anvil would need
// hours to mine that many). `GET /count` returns the request counts and resets them.
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type Hex, numberToHex } from "viem";

const RPC_DELAY_MS = 50;
const MAX_LOG_RANGE = 10_000;
const SIMULATED_BLOCKS = 200_000;

export type RequestCounts = { requests: number; calls: number; blobRequests: number };

type Call = { id: number; method: string; params?: unknown[] };
type UpstreamResponse = { id: number; result?: unknown; error?: unknown };

const upstream = new URL(process.argv[2] ?? "");
let counts: RequestCounts = { requests: 0, calls: 0, blobRequests: 0 };

async function callUpstream(calls: Call[]): Promise<UpstreamResponse[]> {
  const init = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(calls),
  };
  return calls.length > 0 ? (await fetch(new URL("/api/rpc", upstream), init)).json() : [];
}

const [head] = await callUpstream([{ id: 1, method: "eth_blockNumber" }]);
const spread = Math.ceil(SIMULATED_BLOCKS / Number(head?.result));
const toRealBlock = (block: unknown, round = Math.floor) =>
  /^0x/.test(`${block}`) ? numberToHex(round(Number(block) / spread)) : block;
const toSimulatedBlock = (block: unknown): Hex => numberToHex(Number(block) * spread);

function toRealCall({ params = [], ...call }: Call): Call {
  const [first, second] = params;
  if (call.method === "eth_getBlockByNumber") return { ...call, params: [toRealBlock(first), second] };
  if (call.method === "eth_call") return { ...call, params: [first, toRealBlock(second)] };
  if (call.method !== "eth_getLogs") return { ...call, params };
  const filter = first as { fromBlock: Hex; toBlock: Hex };
  const [fromBlock, toBlock] = [toRealBlock(filter.fromBlock, Math.ceil), toRealBlock(filter.toBlock)];
  return { ...call, params: [{ ...filter, fromBlock, toBlock }] };
}

function toSimulatedResult({ method }: Call, result: unknown): unknown {
  if (!result) return result;
  if (method === "eth_blockNumber") return toSimulatedBlock(result);
  if (method === "eth_getBlockByNumber")
    return { ...result, number: toSimulatedBlock(Reflect.get(result, "number")) };
  if (method !== "eth_getLogs") return result;
  return (result as { blockNumber: Hex }[]).map((log) => ({
    ...log,
    blockNumber: toSimulatedBlock(log.blockNumber),
  }));
}

function spanOf({ method, params }: Call): number {
  const filter = params?.[0] as { fromBlock: Hex; toBlock: Hex };
  return method === "eth_getLogs" ? Number(filter.toBlock) - Number(filter.fromBlock) + 1 : 1;
}

async function handleRpc(incoming: IncomingMessage): Promise<unknown> {
  const body = (await json(incoming)) as Call | Call[];
  const calls = [body].flat();
  counts.requests++;
  counts.calls += calls.length;
  await sleep(RPC_DELAY_MS);
  const forwarded = calls.filter((call) => spanOf(call) <= MAX_LOG_RANGE && spanOf(toRealCall(call)) > 0);
  const answers = new Map(
    (await callUpstream(forwarded.map(toRealCall))).map((answer) => [answer.id, answer]),
  );
  const all = calls.map((call) => {
    const answer = answers.get(call.id);
    if (answer) return { ...answer, result: toSimulatedResult(call, answer.result) };
    const error = { code: -32602, message: `eth_getLogs is limited to a ${MAX_LOG_RANGE} block range` };
    return { jsonrpc: "2.0", id: call.id, ...(spanOf(call) > MAX_LOG_RANGE ? { error } : { result: [] }) };
  });
  return Array.isArray(body) ? all : all[0];
}

async function serve(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const { url: path, method, headers } = incoming;
  if (path === "/api/rpc" || path === "/count") {
    outgoing.setHeader("content-type", "application/json");
    outgoing.end(JSON.stringify(path === "/count" ? counts : await handleRpc(incoming)));
    if (path === "/count") counts = { requests: 0, calls: 0, blobRequests: 0 };
    return;
  }
  if (path?.startsWith("/api/blobs")) counts.blobRequests++;
  const onward = request(upstream, { path, method, headers }, (answer) =>
    answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers)),
  );
  incoming.pipe(onward).on("error", () => outgoing.destroy());
}

const server = createServer((incoming, outgoing) =>
  serve(incoming, outgoing).catch(() => outgoing.destroy()),
);
await once(server.listen(0, "127.0.0.1"), "listening");
console.log(`Ready: http://127.0.0.1:${(server.address() as AddressInfo).port}`);
