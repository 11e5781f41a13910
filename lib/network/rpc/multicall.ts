import { LRUCache } from "lru-cache";
import {
  type Address,
  decodeFunctionResult,
  encodeFunctionData,
  type Hex,
  multicall3Abi,
  numberToHex,
} from "viem";
import { afterThisTick } from "#tick";
import type { ChainClient } from "../network";

/** In hex digits. Providers limit a call's size and its gas. */
const MAX_BATCH_LENGTH = 65_536;

export type ContractCall = { to: Address; data: Hex };

type PendingCall = ContractCall & { resolve(result: Hex | undefined): void; reject(error: unknown): void };
type Results = readonly { success: boolean; returnData: Hex }[];

// Only the ABI coding is cached, never a call's result. A sender makes the same few reads for each message.
const CACHE_LIMITS = { maxSize: 2 ** 21, sizeCalculation: (_: unknown, key: string) => key.length + 1 };
const encoded = new LRUCache<string, Hex>(CACHE_LIMITS);
const decoded = new LRUCache<Hex, Results>({
  ...CACHE_LIMITS,
  memoMethod: (data) => decodeFunctionResult({ abi: multicall3Abi, functionName: "aggregate3", data }),
});

/** The calls that wait for the end of this tick, by their block. */
const queues = new WeakMap<ChainClient["client"], Map<Hex | "latest", PendingCall[]>>();

/**
 * Makes a read-only call in one multicall with the others of this tick, for a fraction of the CPU time of viem's
 * batching. Resolves to `undefined` if the call failed or the chain has no Multicall3: ask viem then, for its error.
 */
export function tryBatchedCall(
  { client, config }: ChainClient,
  call: ContractCall,
  block?: number,
): Promise<Hex | undefined> {
  const { multicall3 } = config.contracts;
  if (!multicall3) return Promise.resolve(undefined);
  const tag = block === undefined ? "latest" : numberToHex(block);
  const byBlock = queues.get(client) ?? new Map<typeof tag, PendingCall[]>();
  const queue = byBlock.get(tag) ?? [];
  queues.set(client, byBlock.set(tag, queue));

  async function send(to: Address, batch: PendingCall[]): Promise<void> {
    try {
      const data = await client.request({ method: "eth_call", params: [{ to, data: encode(batch) }, tag] });
      const results = data === "0x" ? [] : decoded.memo(data);
      for (const [index, { resolve }] of batch.entries())
        resolve(results[index]?.success ? results[index].returnData : undefined);
    } catch (error) {
      for (const { reject } of batch) reject(error);
    }
  }

  return new Promise((resolve, reject) => {
    if (queue.push({ ...call, resolve, reject }) > 1) return;
    afterThisTick(() => {
      byBlock.delete(tag);
      while (queue.length > 0) void send(multicall3, takeBatch(queue));
    });
  });
}

function takeBatch(queue: PendingCall[]): PendingCall[] {
  let length = 0;
  const end = queue.findIndex(({ data }, index) => {
    length += data.length;
    return index > 0 && length > MAX_BATCH_LENGTH;
  });
  return queue.splice(0, end < 0 ? queue.length : end);
}

function encode(batch: ContractCall[]): Hex {
  const key = batch.map(({ to, data }) => to + data).join();
  const calls = batch.map(({ to, data }) => ({ target: to, allowFailure: true, callData: data }));
  const data =
    encoded.get(key) ?? encodeFunctionData({ abi: multicall3Abi, functionName: "aggregate3", args: [calls] });
  encoded.set(key, data);
  return data;
}
