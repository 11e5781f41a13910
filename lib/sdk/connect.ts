import {
  type Account,
  type Address,
  type Chain,
  type Client,
  createClient,
  custom,
  type Transport,
} from "viem";
import { getChainId, getCode } from "viem/actions";
import * as z from "zod";
import { parseConsoleUrl } from "@/lib/api/console-network";
import { connectToConsole, type NetworkConnection } from "@/lib/client/chain/connection";
import { defaultNetworkId, type NetworkConfig, webUrlField } from "@/lib/network/config";
import { sameAddress } from "@/lib/network/ens/names";
import { createChainClient, readBlock, readHeadNumber } from "@/lib/network/network";
import { SEPOLIA, withValidFromBlock } from "@/lib/network/sepolia";
import { InvalidInputError } from "@/lib/protocol/errors";
import { addressField, formatZodIssues, pastedPrivateKeyField } from "@/lib/protocol/fields";
import { openZeroG } from "./platform";
import type { HermesConfig, ViemPublicClient, ViemWallet } from "./types";

const zeroGSchema = z.object({
  rpcUrl: webUrlField,
  indexerUrl: webUrlField,
  privateKey: pastedPrivateKeyField,
});

export type ParsedStorage = { url: string } | (z.infer<typeof zeroGSchema> & { url?: undefined });

export function parseStorageConfig(storage: HermesConfig["storage"] | undefined): ParsedStorage {
  if (storage && "url" in storage) return { url: parseConsoleUrl(storage.url) };
  const parsed = zeroGSchema.safeParse(storage);
  if (parsed.success) return parsed.data;
  throw new InvalidInputError(
    "INVALID_CONFIG",
    `storage must be { url } of a console, or { rpcUrl, indexerUrl, privateKey } for 0G. ${formatZodIssues(parsed.error)}.`,
  );
}

export async function connectFromConfig(
  { publicClient, inboxContract }: HermesConfig,
  storage: ParsedStorage,
): Promise<NetworkConnection> {
  const transport = custom(publicClient, { retryCount: 0 });
  if (storage.url === undefined) {
    const [networkConfig, blobs] = await Promise.all([
      readNetworkConfig(publicClient, inboxContract),
      openZeroG(storage),
    ]);
    const network = { ...createChainClient(networkConfig, transport), blobs };
    if (await getCode(network.client, { address: inboxContract })) return { network };
    throw new InvalidInputError(
      "INVALID_CONFIG",
      `publicClient's chain has no inbox contract at ${inboxContract}.`,
    );
  }
  const connection = await connectToConsole(storage.url, transport);
  const { inbox } = connection.descriptor.contracts;
  if (!sameAddress(inbox, inboxContract))
    throw new InvalidInputError(
      "INVALID_CONFIG",
      `The console at ${storage.url} uses the inbox contract ${inbox}, not ${inboxContract}.`,
    );
  // Reading another chain would fill this network's cache with that chain's block numbers.
  if (await getCode(connection.network.client, { address: inbox })) return connection;
  throw new InvalidInputError(
    "INVALID_CONFIG",
    `publicClient is not on the network of the console at ${storage.url}. Use its rpcUrl.`,
  );
}

/** The public types ask for less than viem's `Client`, whose type parameters reject many real clients. */
export function toWalletClient(wallet: Partial<ViemWallet>): Client<Transport, Chain | undefined, Account> {
  if (!wallet.account)
    throw new InvalidInputError("INVALID_CONFIG", "The wallet client has no account. Create it with one.");
  return wallet as Client<Transport, Chain | undefined, Account>;
}

/** With no console to describe the network, the ENS contracts come from the viem client's `chain`. */
export async function readNetworkConfig(
  publicClient: ViemPublicClient,
  inboxContract?: Address,
): Promise<NetworkConfig> {
  const transport = custom(publicClient, { retryCount: 0 });
  const chainId = await getChainId(createClient({ transport }));
  const sepolia = chainId === SEPOLIA.chainId ? SEPOLIA : undefined;
  const contractAddress = (contract: string) =>
    z.object({ address: addressField }).safeParse(publicClient.chain?.contracts?.[contract]).data?.address;
  const ensUniversalResolver =
    contractAddress("ensUniversalResolver") ?? sepolia?.contracts.ensUniversalResolver;
  if (!ensUniversalResolver)
    throw new InvalidInputError(
      "INVALID_CONFIG",
      "publicClient's chain must name its ENS contracts: ensRegistry and ensUniversalResolver.",
    );
  // Reading and setting records needs no inbox, only some contract that identifies the chain.
  const inbox = inboxContract ?? ensUniversalResolver;
  const networkConfig: NetworkConfig = {
    networkId: defaultNetworkId(chainId, inbox),
    name: publicClient.chain?.name ?? sepolia?.name ?? `Chain ${chainId}`,
    chainId,
    fromBlock: sepolia?.fromBlock ?? 0,
    demoAgents: [],
    contracts: {
      inbox,
      ensUniversalResolver,
      // ENS's registry has the same address on every public chain.
      ensRegistry: contractAddress("ensRegistry") ?? SEPOLIA.contracts.ensRegistry,
      nameWrapper: contractAddress("ensNameWrapper") ?? sepolia?.contracts.nameWrapper,
      multicall3: publicClient.chain ? contractAddress("multicall3") : sepolia?.contracts.multicall3,
    },
  };
  const chain = createChainClient(networkConfig, transport);
  const withStartBlock = withValidFromBlock(networkConfig, await readHeadNumber(chain));
  if (withStartBlock.fromBlock > 0) return withStartBlock;
  // A restarted development chain keeps its id and addresses, so key its cache by the genesis hash too.
  const genesis = await readBlock(chain, 0).catch(() => undefined);
  return { ...withStartBlock, networkId: `${networkConfig.networkId}-${genesis?.hash.slice(2, 10) ?? 0}` };
}
