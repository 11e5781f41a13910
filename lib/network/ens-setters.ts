import { type Address, encodeFunctionData, type Hex } from "viem";
import { call, readContract } from "viem/actions";
import { namehash } from "viem/ens";
import { splitName } from "@/lib/protocol/names";
import { RECORD } from "@/lib/protocol/records";
import { NAMED_SETTERS_INTERFACE, namedResolverAbi, resolverAbi } from "./abis";
import { isLocalNetwork } from "./descriptor";
import { dnsEncoded, readTitle, sameAddress } from "./ens-names";
import { ADDR } from "./ens-records";
import { unlessRefused } from "./errors";
import type { Ledger } from "./network";
import type { Call } from "./signer";

/** Values by record key. They are written in this order. */
export type RecordValues = Record<string, string>;

export type RecordUpdate = { name: string; values: RecordValues };

export class NotAllowedError extends Error {
  override name = "NotAllowedError";
}

const ETHER_COIN = 60n;

/**
 * Builds one `multicall` for each of the names' current resolvers. Each update is simulated first, so that a
 * rejected write fails before any wallet prompt.
 */
export async function recordCalls(ledger: Ledger, writer: Address, updates: RecordUpdate[]): Promise<Call[]> {
  const parts = await Promise.all(updates.map((update) => prepare(ledger, writer, update)));
  return [...new Set(parts.map(({ resolver }) => resolver))].map((resolver) =>
    multicall(
      resolver,
      parts.flatMap((part) => (part.resolver === resolver ? part.setters : [])),
    ),
  );
}

/** Simulates a write, and rejects with an `EnsPermissionError` if `writer` may not make it. */
export async function assertMayWrite(
  ledger: Ledger,
  writer: Address,
  name: string,
  key: string,
): Promise<void> {
  await prepare(ledger, writer, { name, values: { [key]: "" } });
}

/** An ENSv2 name counts as owned by any account that its resolver allows to write. */
export async function isOwner(ledger: Ledger, account: Address, name: string): Promise<boolean> {
  const { kind, owner } = await readTitle(ledger, name);
  if (kind !== "v2") return sameAddress(owner, account);
  return (
    (await unlessRefused(assertMayWrite(ledger, account, name, RECORD.publicKey).then(() => true))) ?? false
  );
}

async function prepare(
  ledger: Ledger,
  writer: Address,
  { name, values }: RecordUpdate,
): Promise<{ resolver: Address; setters: Hex[] }> {
  const title = await readTitle(ledger, name);
  const exists = title.kind === "v2" || title.owner !== undefined;
  // A name that an earlier call in the same batch will create cannot be simulated yet. It will get its
  // parent's resolver or, under `eth` (which has none), the local network's default resolver.
  const resolver = exists
    ? title.resolver
    : ((await readTitle(ledger, splitName(name).parent)).resolver ??
      (isLocalNetwork(ledger.facts) ? ledger.facts.contracts.ensResolver : undefined));
  if (!resolver) throw new NotAllowedError(`${name} has no resolver. Set one, and try again.`);
  const encode = (await takesNames(ledger, resolver)) ? namedSetter : nodeSetter;
  const setters = Object.entries(values).map(([key, value]) => encode(name, key, value));
  if (
    exists &&
    !(await unlessRefused(call(ledger.client, { ...multicall(resolver, setters), account: writer })))
  ) {
    const hint = sameAddress(title.owner, writer)
      ? " Give the name a newer resolver in the ENS app."
      : title.owner && ` The name's owner is ${title.owner}.`;
    throw new NotAllowedError(`The resolver of ${name} does not let this wallet write.${hint ?? ""}`);
  }
  return { resolver, setters };
}

const takesNames = ({ client }: Ledger, address: Address): Promise<boolean | undefined> =>
  unlessRefused(
    readContract(client, {
      address,
      abi: resolverAbi,
      functionName: "supportsInterface",
      args: [NAMED_SETTERS_INTERFACE],
    }),
  );

function nodeSetter(name: string, key: string, value: string): Hex {
  return key === ADDR
    ? encodeFunctionData({
        abi: resolverAbi,
        functionName: "setAddr",
        args: [namehash(name), value as Address],
      })
    : encodeFunctionData({ abi: resolverAbi, functionName: "setText", args: [namehash(name), key, value] });
}

function namedSetter(name: string, key: string, value: string): Hex {
  const packet = dnsEncoded(name);
  return key === ADDR
    ? encodeFunctionData({
        abi: namedResolverAbi,
        functionName: "setAddress",
        args: [packet, ETHER_COIN, value as Hex],
      })
    : encodeFunctionData({ abi: namedResolverAbi, functionName: "setText", args: [packet, key, value] });
}

function multicall(to: Address, setters: Hex[]): Call {
  return { to, data: encodeFunctionData({ abi: resolverAbi, functionName: "multicall", args: [setters] }) };
}
