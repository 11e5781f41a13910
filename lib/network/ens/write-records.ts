import { type Address, encodeFunctionData, type Hex } from "viem";
import { call, readContract } from "viem/actions";
import { defineError } from "@/lib/protocol/errors";
import { namehash } from "@/lib/protocol/namehash";
import { splitName } from "@/lib/protocol/names";
import { RECORD_KEY } from "@/lib/protocol/records";
import { NAMED_SETTERS_INTERFACE_ID, namedResolverAbi, resolverAbi } from "../abis";
import { isLocalNetwork } from "../config";
import { catchRevert } from "../errors";
import type { ChainClient } from "../network";
import type { TxRequest } from "../rpc/signer";
import { dnsEncode, readRegistration, sameAddress } from "./names";
import { ADDR_KEY } from "./records";

/** Values by record key. They are written in this order. */
export type RecordValues = Record<string, string>;

export type RecordUpdate = { name: string; values: RecordValues };

export class EnsPermissionError extends defineError("EnsPermissionError", "ENS_PERMISSION") {}

const ETH_COIN_TYPE = 60n;

/**
 * Builds one `multicall` for each of the names' current resolvers. Each update is simulated first, so that a
 * rejected write fails before any wallet prompt.
 */
export async function buildRecordCalls(
  chain: ChainClient,
  writer: Address,
  updates: RecordUpdate[],
): Promise<TxRequest[]> {
  const parts = await Promise.all(updates.map((update) => prepareUpdate(chain, writer, update)));
  const settersFor = (to: Address) => parts.flatMap((part) => (part.resolver === to ? part.setters : []));
  return [...new Set(parts.map(({ resolver }) => resolver))].map((to) => multicall(to, settersFor(to)));
}

/** Simulates a write, and rejects with an `EnsPermissionError` if `writer` may not make it. */
export async function assertMayWriteRecords(
  chain: ChainClient,
  writer: Address,
  name: string,
  key: string,
): Promise<void> {
  await prepareUpdate(chain, writer, { name, values: { [key]: "" } });
}

export const canWriteRecord = (
  chain: ChainClient,
  account: Address,
  name: string,
  key: string,
): Promise<boolean> =>
  assertMayWriteRecords(chain, account, name, key).then(
    () => true,
    (error: unknown) => (error instanceof EnsPermissionError ? false : Promise.reject(error)),
  );

/** An ENSv2 name counts as owned by any account that its resolver allows to write. */
export async function isNameOwner(chain: ChainClient, account: Address, name: string): Promise<boolean> {
  const { kind, owner } = await readRegistration(chain, name);
  return kind === "v2"
    ? canWriteRecord(chain, account, name, RECORD_KEY.publicKey)
    : sameAddress(owner, account);
}

async function prepareUpdate(
  chain: ChainClient,
  writer: Address,
  { name, values }: RecordUpdate,
): Promise<{ resolver: Address; setters: Hex[] }> {
  const registration = await readRegistration(chain, name);
  const exists = registration.kind === "v2" || registration.owner !== undefined;
  // A name that an earlier call in the same batch will create cannot be simulated yet. It will get its
  // parent's resolver or, under `eth` (which has none), the local network's default resolver.
  const resolver = exists
    ? registration.resolver
    : ((await readRegistration(chain, splitName(name).parent)).resolver ??
      (isLocalNetwork(chain.config) ? chain.config.contracts.ensResolver : undefined));
  if (!resolver) throw new EnsPermissionError(`${name} has no resolver. Set one, and try again.`);
  const encode = (await supportsNamedSetters(chain, resolver)) ? encodeNamedSetter : encodeNodeSetter;
  const setters = Object.entries(values).map(([key, value]) => encode(name, key, value));
  const simulate = () => call(chain.client, { ...multicall(resolver, setters), account: writer });
  if (exists && !(await catchRevert(simulate()))) {
    const hint = sameAddress(registration.owner, writer)
      ? " Give the name a newer resolver in the ENS app."
      : registration.owner && ` The name's owner is ${registration.owner}.`;
    throw new EnsPermissionError(`The resolver of ${name} does not let this wallet write.${hint ?? ""}`);
  }
  return { resolver, setters };
}

function supportsNamedSetters({ client }: ChainClient, address: Address): Promise<boolean | undefined> {
  const request = { address, abi: resolverAbi, functionName: "supportsInterface" } as const;
  return catchRevert(readContract(client, { ...request, args: [NAMED_SETTERS_INTERFACE_ID] }));
}

function encodeNodeSetter(name: string, key: string, value: string): Hex {
  const [abi, node] = [resolverAbi, namehash(name)];
  return key === ADDR_KEY
    ? encodeFunctionData({ abi, functionName: "setAddr", args: [node, value as Address] })
    : encodeFunctionData({ abi, functionName: "setText", args: [node, key, value] });
}

function encodeNamedSetter(name: string, key: string, value: string): Hex {
  const [abi, packet] = [namedResolverAbi, dnsEncode(name)];
  return key === ADDR_KEY
    ? encodeFunctionData({ abi, functionName: "setAddress", args: [packet, ETH_COIN_TYPE, value as Hex] })
    : encodeFunctionData({ abi, functionName: "setText", args: [packet, key, value] });
}

function multicall(to: Address, setters: Hex[]): TxRequest {
  return { to, data: encodeFunctionData({ abi: resolverAbi, functionName: "multicall", args: [setters] }) };
}
