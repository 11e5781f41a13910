import {
  type Address,
  checksumAddress,
  concatHex,
  type Hex,
  isAddressEqual,
  size,
  sliceHex,
  toFunctionSelector,
  toHex,
  zeroAddress,
} from "viem";
import { getEnsName, readContract } from "viem/actions";
import { packetToBytes } from "viem/ens";
import { namehash } from "@/lib/protocol/namehash";
import { tryNormalizeName } from "@/lib/protocol/names";
import { mirrorResolverAbi, nameWrapperAbi, registryAbi, universalResolverAbi } from "../abis";
import { isLocalNetwork } from "../config";
import { catchRevert } from "../errors";
import type { ChainClient } from "../network";
import { tryBatchedCall } from "../rpc/multicall";

/** How a name is registered, its owner, and its own resolver (never an inherited one). */
export type NameRegistration =
  | { kind: "plain" | "wrapped"; owner: Address | undefined; resolver: Address | undefined }
  /** ENSv2's registries are still changing, so they are not read. Only the name's resolver is known. */
  | { kind: "v2"; owner?: undefined; resolver: Address; v1Resolver: Address | undefined };

const REGISTRY_SELECTORS = {
  owner: toFunctionSelector(registryAbi[0]),
  resolver: toFunctionSelector(registryAbi[1]),
};

const zeroToUndefined = (address: Address): Address | undefined =>
  address === zeroAddress ? undefined : address;

export const dnsEncode = (name: string): Hex => toHex(packetToBytes(name));

export async function readRegistration(chain: ChainClient, name: string): Promise<NameRegistration> {
  const { client, config } = chain;
  const { ensRegistry, nameWrapper } = config.contracts;
  const node = namehash(name);
  async function fromRegistry(functionName: "owner" | "resolver"): Promise<Address | undefined> {
    const data = concatHex([REGISTRY_SELECTORS[functionName], node]);
    const word = await tryBatchedCall(chain, { to: ensRegistry, data });
    return zeroToUndefined(
      word && size(word) === 32
        ? checksumAddress(sliceHex(word, 12))
        : await readContract(client, { address: ensRegistry, abi: registryAbi, functionName, args: [node] }),
    );
  }
  const [owner, resolver, activeResolver] = await Promise.all([
    fromRegistry("owner"),
    fromRegistry("resolver"),
    isLocalNetwork(config) ? undefined : readActiveResolver(chain, name),
  ]);
  const isElsewhere = activeResolver && !sameAddress(activeResolver, resolver);
  if (isElsewhere && !(await isMirrorResolver(chain, activeResolver, name)))
    return { kind: "v2", resolver: activeResolver, v1Resolver: resolver };
  if (!nameWrapper || !sameAddress(owner, nameWrapper)) return { kind: "plain", owner, resolver };
  const wrapped = { address: nameWrapper, abi: nameWrapperAbi, functionName: "ownerOf" } as const;
  const tokenOwner = await readContract(client, { ...wrapped, args: [BigInt(node)] });
  return { kind: "wrapped", owner: zeroToUndefined(tokenOwner), resolver };
}

/** The resolver that the Universal Resolver finds for the name, unless it is inherited from a parent. */
async function readActiveResolver(chain: ChainClient, name: string): Promise<Address | undefined> {
  const address = chain.config.contracts.ensUniversalResolver;
  const request = { address, abi: universalResolverAbi, functionName: "findResolver" } as const;
  const found = await catchRevert(readContract(chain.client, { ...request, args: [dnsEncode(name)] }));
  return found?.[2] === 0n ? zeroToUndefined(found[0]) : undefined;
}

async function isMirrorResolver({ client }: ChainClient, address: Address, name: string): Promise<boolean> {
  const request = { address, abi: mirrorResolverAbi, functionName: "getResolver" } as const;
  return (await catchRevert(readContract(client, { ...request, args: [dnsEncode(name)] }))) !== undefined;
}

/** For an ENSv2 name this returns its resolver, which identifies the owner: each account has its own. */
export const registeredOwner = (registration: NameRegistration): Address | undefined =>
  registration.kind === "v2" ? registration.resolver : registration.owner;

export const readOwner = async (chain: ChainClient, name: string): Promise<Address | undefined> =>
  registeredOwner(await readRegistration(chain, name));

export const sameAddress = (a: Address | undefined, b: Address | undefined): boolean =>
  a !== undefined && b !== undefined && isAddressEqual(a, b);

/** An address's primary name. One that is not normalised could impersonate another, so it is ignored. */
export async function readPrimaryName(chain: ChainClient, address: Address): Promise<string | undefined> {
  const name = await getEnsName(chain.client, { address });
  return name && tryNormalizeName(name) === name ? name : undefined;
}
