import { type Address, type Client, concatHex, getAddress, type Hex, padHex } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { sendTransaction, waitForTransactionReceipt, writeContract } from "viem/actions";
import { labelhash } from "viem/ens";
import { registryAbi } from "@/lib/network/abis";
import type { NetworkConfig } from "@/lib/network/config";
import { namehash } from "@/lib/protocol/namehash";
import { splitName } from "@/lib/protocol/names";
import bytecode from "./contracts/bytecode.json" with { type: "json" };

type LocalContracts = Required<Omit<NetworkConfig["contracts"], "nameWrapper">>;

/** Deploys a contract whose constructor takes only addresses. */
export async function deployContract(
  client: Client,
  key: Hex,
  code: string,
  ...args: Address[]
): Promise<Address> {
  const data = concatHex([code as Hex, ...args.map((address) => padHex(address))]);
  const hash = await sendTransaction(client, { account: privateKeyToAccount(key), chain: null, data });
  const { contractAddress, status } = await waitForTransactionReceipt(client, { hash });
  if (!contractAddress || status !== "success") throw new Error("A contract could not be deployed.");
  return getAddress(contractAddress);
}

/** These are ordinary journalled transactions, so a data folder keeps the contracts that it began with. */
export async function deployLocalContracts(client: Client, key: Hex): Promise<LocalContracts> {
  const ensRegistry = await deployContract(client, key, bytecode.Registry);
  const ensResolver = await deployContract(client, key, bytecode.Resolver, ensRegistry);
  const contracts = {
    ensRegistry,
    ensResolver,
    ensUniversalResolver: await deployContract(client, key, bytecode.UniversalResolver, ensRegistry),
    registrar: await deployContract(client, key, bytecode.Registrar, ensRegistry, ensResolver),
    reverseRegistrar: await deployContract(client, key, bytecode.ReverseRegistrar, ensRegistry, ensResolver),
    inbox: await deployContract(client, key, bytecode.Inbox),
    multicall3: await deployContract(client, key, bytecode.Multicall3),
  };

  const account = privateKeyToAccount(key);
  const owners = [
    ["eth", contracts.registrar],
    ["reverse", account.address],
    ["addr.reverse", contracts.reverseRegistrar],
  ] as const;
  for (const [name, owner] of owners) {
    const { label, parent } = splitName(name);
    await writeContract(client, {
      account,
      chain: null,
      address: ensRegistry,
      abi: registryAbi,
      functionName: "setSubnodeOwner",
      args: [namehash(parent), labelhash(label), owner],
    });
  }
  return contracts;
}
