// The Universal Resolver call that viem makes for a record, with its ABI coding cached.
import { LRUCache } from "lru-cache";
import { decodeFunctionResult, encodeFunctionData, type Hex, zeroAddress } from "viem";
import { namehash } from "@/lib/protocol/namehash";
import { resolverAbi, universalResolverAbi } from "../abis";
import { dnsEncode } from "./names";

const GATEWAYS = ["x-batch-gateway:true"];
const RESOLVE = { abi: universalResolverAbi, functionName: "resolveWithGateways" } as const;

const CACHE_LIMITS = {
  maxSize: 2 ** 21,
  sizeCalculation: (value: string, key: string) => value.length + key.length,
};
const calls = new LRUCache<string, Hex>(CACHE_LIMITS);
const values = new LRUCache<string, string>(CACHE_LIMITS);

/** Without `textKey`, it is the call for the address record. */
export function encodeRecordCall(name: string, textKey?: string): Hex {
  const id = JSON.stringify([name, textKey]);
  const known = calls.get(id);
  if (known) return known;
  const node = namehash(name);
  const inner =
    textKey === undefined
      ? encodeFunctionData({ abi: resolverAbi, functionName: "addr", args: [node] })
      : encodeFunctionData({ abi: resolverAbi, functionName: "text", args: [node, textKey] });
  const data = encodeFunctionData({ ...RESOLVE, args: [dnsEncode(name), inner, GATEWAYS] });
  calls.set(id, data);
  return data;
}

/** Returns "" for a record that is not set. */
export function decodeRecordResult(functionName: "addr" | "text", result: Hex): string {
  const id = functionName + result;
  const known = values.get(id);
  if (known !== undefined) return known;
  const [data] = decodeFunctionResult({ ...RESOLVE, data: result });
  const decoded: string = data === "0x" ? "" : decodeFunctionResult({ abi: resolverAbi, functionName, data });
  const value = functionName === "addr" && decoded === zeroAddress ? "" : decoded;
  values.set(id, value);
  return value;
}
