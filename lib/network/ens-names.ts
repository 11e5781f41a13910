import { type Address, type Hex, isAddressEqual, toHex, zeroAddress } from "viem";
import { getEnsName, readContract } from "viem/actions";
import { namehash, packetToBytes } from "viem/ens";
import { tryNormalizeName } from "@/lib/protocol/names";
import { mirrorResolverAbi, registryAbi, universalResolverAbi, wrapperAbi } from "./abis";
import { isLocalNetwork } from "./descriptor";
import { unlessRefused } from "./errors";
import type { Ledger } from "./network";

/** How a name is registered, its owner, and its own resolver (never an inherited one). */
export type Title =
  | { kind: "plain" | "wrapped"; owner: Address | undefined; resolver: Address | undefined }
  /** ENSv2's registries are still changing, so they are not read. Only the name's resolver is known. */
  | { kind: "v2"; owner?: undefined; resolver: Address; v1Resolver: Address | undefined };

const unlessZero = (address: Address): Address | undefined => (address === zeroAddress ? undefined : address);

export const dnsEncoded = (name: string): Hex => toHex(packetToBytes(name));

export async function readTitle(ledger: Ledger, name: string): Promise<Title> {
  const { client, facts } = ledger;
  const { ensRegistry, nameWrapper } = facts.contracts;
  const node = namehash(name);
  const fromRegistry = (functionName: "owner" | "resolver") =>
    readContract(client, { address: ensRegistry, abi: registryAbi, functionName, args: [node] }).then(
      unlessZero,
    );
  const [owner, resolver, inUse] = await Promise.all([
    fromRegistry("owner"),
    fromRegistry("resolver"),
    isLocalNetwork(facts) ? undefined : readResolverInUse(ledger, name),
  ]);
  if (inUse && !sameAddress(inUse, resolver) && !(await isMirror(ledger, inUse, name)))
    return { kind: "v2", resolver: inUse, v1Resolver: resolver };
  if (!nameWrapper || !sameAddress(owner, nameWrapper)) return { kind: "plain", owner, resolver };
  const wrapped = { address: nameWrapper, abi: wrapperAbi, functionName: "ownerOf" } as const;
  const holder = await readContract(client, { ...wrapped, args: [BigInt(node)] });
  return { kind: "wrapped", owner: unlessZero(holder), resolver };
}

/** The resolver that the Universal Resolver finds for the name, unless it is inherited from a parent. */
async function readResolverInUse({ client, facts }: Ledger, name: string): Promise<Address | undefined> {
  const found = await unlessRefused(
    readContract(client, {
      address: facts.contracts.ensUniversalResolver,
      abi: universalResolverAbi,
      functionName: "findResolver",
      args: [dnsEncoded(name)],
    }),
  );
  return found?.[2] === 0n ? unlessZero(found[0]) : undefined;
}

async function isMirror({ client }: Ledger, address: Address, name: string): Promise<boolean> {
  const asking = { address, abi: mirrorResolverAbi, functionName: "getResolver" } as const;
  return (await unlessRefused(readContract(client, { ...asking, args: [dnsEncoded(name)] }))) !== undefined;
}

/** For an ENSv2 name this returns its resolver, which identifies the owner: each account has its own. */
export async function readOwner(ledger: Ledger, name: string): Promise<Address | undefined> {
  const title = await readTitle(ledger, name);
  return title.kind === "v2" ? title.resolver : title.owner;
}

export const sameAddress = (a: Address | undefined, b: Address | undefined): boolean =>
  a !== undefined && b !== undefined && isAddressEqual(a, b);

/** An address's primary name. One that is not normalised could impersonate another, so it is ignored. */
export async function readPrimaryName({ client }: Ledger, address: Address): Promise<string | undefined> {
  const name = await getEnsName(client, { address });
  return name && tryNormalizeName(name) === name ? name : undefined;
}
