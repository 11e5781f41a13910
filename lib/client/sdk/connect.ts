import { createClient, custom, type Transport } from "viem";
import { getChainId, getCode } from "viem/actions";
import * as z from "zod";
import { parseConsoleUrl } from "@/lib/network/console-network";
import { defaultNetworkId, type NetworkFacts, webUrl } from "@/lib/network/descriptor";
import { sameAddress } from "@/lib/network/ens-names";
import { connectLedger, readBlock, readHead } from "@/lib/network/network";
import { SEPOLIA, startingBy } from "@/lib/network/sepolia";
import { addressField, describeIssues, typedKeyField } from "@/lib/protocol/fields";
import { type Link, linkConsole } from "../console";
import type { HermesConfig } from "./config";
import { openZeroG } from "./platform";

const zeroGSchema = z.object({ rpcUrl: webUrl, indexerUrl: webUrl, privateKey: typedKeyField });

export type Storage = { url: string } | (z.infer<typeof zeroGSchema> & { url?: undefined });

export function parseStorage(storage: HermesConfig["storage"] | undefined): Storage {
  if (storage && "url" in storage) return { url: parseConsoleUrl(storage.url) };
  const parsed = zeroGSchema.safeParse(storage);
  if (parsed.success) return parsed.data;
  throw new Error(
    `storage must be { url } of a console, or { rpcUrl, indexerUrl, privateKey } for 0G. ${describeIssues(parsed.error)}.`,
  );
}

export async function connect(config: HermesConfig, storage: Storage): Promise<Link> {
  const { publicClient, inboxContract } = config;
  const transport = custom(publicClient, { retryCount: 0 });
  if (storage.url === undefined) {
    const [facts, blobs] = await Promise.all([describeChain(config, transport), openZeroG(storage)]);
    const network = { ...connectLedger(facts, transport), blobs };
    if (await getCode(network.client, { address: inboxContract })) return { network };
    throw new Error(`publicClient's chain has no inbox contract at ${inboxContract}.`);
  }
  const link = await linkConsole(storage.url, transport);
  const { inbox } = link.descriptor.contracts;
  if (!sameAddress(inbox, inboxContract))
    throw new Error(`The console at ${storage.url} uses the inbox contract ${inbox}, not ${inboxContract}.`);
  // Reading another chain would fill this network's cache with that chain's block numbers.
  if (await getCode(link.network.client, { address: inbox })) return link;
  throw new Error(`publicClient is not on the network of the console at ${storage.url}. Use its rpcUrl.`);
}

/** With no console to describe the network, the ENS contracts come from the viem client's `chain`. */
async function describeChain(
  { publicClient, inboxContract: inbox }: HermesConfig,
  transport: Transport,
): Promise<NetworkFacts> {
  const chainId = await getChainId(createClient({ transport }));
  const known = chainId === SEPOLIA.chainId ? SEPOLIA : undefined;
  const named = (contract: string) =>
    z.object({ address: addressField }).safeParse(publicClient.chain?.contracts?.[contract]).data?.address;
  const ensUniversalResolver = named("ensUniversalResolver") ?? known?.contracts.ensUniversalResolver;
  if (!ensUniversalResolver)
    throw new Error(
      "publicClient's chain must name its ENS contracts: ensRegistry and ensUniversalResolver.",
    );
  const facts: NetworkFacts = {
    networkId: defaultNetworkId(chainId, inbox),
    name: publicClient.chain?.name ?? known?.name ?? `Chain ${chainId}`,
    chainId,
    fromBlock: known?.fromBlock ?? 0,
    demoAgents: [],
    contracts: {
      inbox,
      ensUniversalResolver,
      // ENS's registry has the same address on every public chain.
      ensRegistry: named("ensRegistry") ?? SEPOLIA.contracts.ensRegistry,
      nameWrapper: named("ensNameWrapper") ?? known?.contracts.nameWrapper,
      multicall3: publicClient.chain ? named("multicall3") : known?.contracts.multicall3,
    },
  };
  const ledger = connectLedger(facts, transport);
  const started = startingBy(facts, await readHead(ledger));
  if (started.fromBlock > 0) return started;
  // A restarted development chain keeps its id and addresses, so key its cache by the genesis hash too.
  const genesis = await readBlock(ledger, 0).catch(() => undefined);
  return { ...started, networkId: `${facts.networkId}-${genesis?.hash.slice(2, 10) ?? 0}` };
}
