import { type Address, encodeFunctionData, isAddressEqual, zeroAddress } from "viem";
import { getEnsName, readContract } from "viem/actions";
import { labelhash, namehash } from "viem/ens";
import { splitName, tryNormalizeName } from "@/lib/protocol/names";
import { registrarAbi, registryAbi } from "./abis";
import type { Ledger } from "./network";
import type { Call } from "./signer";

async function readRegistry(
  { client, facts }: Ledger,
  functionName: "owner" | "resolver",
  name: string,
): Promise<Address | undefined> {
  const address = facts.contracts.ensRegistry;
  const found = await readContract(client, {
    address,
    abi: registryAbi,
    functionName,
    args: [namehash(name)],
  });
  return found === zeroAddress ? undefined : found;
}

export const readOwner = (ledger: Ledger, name: string) => readRegistry(ledger, "owner", name);

/** The name's own resolver. viem's `getEnsResolver` would give its parent's where it has none. */
export const readResolver = (ledger: Ledger, name: string) => readRegistry(ledger, "resolver", name);

export const sameAddress = (a: Address | undefined, b: Address | undefined): boolean =>
  a !== undefined && b !== undefined && isAddressEqual(a, b);

/** An address's primary name. One that is not in normal form could pose as another, so it counts as none. */
export async function readPrimaryName({ client }: Ledger, address: Address): Promise<string | undefined> {
  const name = await getEnsName(client, { address });
  return name && tryNormalizeName(name) === name ? name : undefined;
}

/** The call that gives a free name to `owner`. The error says why there is none. */
export async function claimCall(ledger: Ledger, name: string, owner: Address): Promise<Call> {
  const { label, parent } = splitName(name);
  const { registrar, ensRegistry } = ledger.facts.contracts;
  const [holder, parentOwner, resolver] = await Promise.all([
    readOwner(ledger, name),
    readOwner(ledger, parent),
    readResolver(ledger, parent),
  ]);
  if (holder) throw new Error(`${name} is taken. Choose another name.`);
  if (parent === "eth" && registrar) {
    return {
      to: registrar,
      data: encodeFunctionData({ abi: registrarAbi, functionName: "register", args: [label, owner] }),
    };
  }
  if (!name.endsWith(".eth"))
    throw new Error(`${name} cannot be taken here. Choose a name that ends in .eth.`);
  if (!sameAddress(parentOwner, owner)) {
    throw new Error(
      parentOwner
        ? `${name} can be given out only by the owner of ${parent}.`
        : `${name} cannot be taken, because ${parent} does not exist.`,
    );
  }
  if (!resolver) throw new Error(`${parent} has no resolver. Set one, and try again.`);
  const args = [namehash(parent), labelhash(label), owner, resolver, 0n] as const;
  return {
    to: ensRegistry,
    data: encodeFunctionData({ abi: registryAbi, functionName: "setSubnodeRecord", args }),
  };
}
