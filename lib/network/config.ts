import { type Chain, defineChain } from "viem";
import * as z from "zod";
import { addressField } from "@/lib/protocol/fields";

export const webUrlField = z.url({
  protocol: /^https?$/,
  error: "expected a URL that starts with http:// or https://",
});

/** All that a client must know to use a network. `GET /api/network` serves it. */
export const networkDescriptorSchema = z.object({
  networkId: z.string().regex(/^[\w-]+$/),
  name: z.string(),
  chainId: z.int(),
  rpcUrl: z.url(),
  blobsUrl: z.url(),
  fromBlock: z.int(),
  contracts: z.object({
    inbox: addressField,
    ensRegistry: addressField,
    ensUniversalResolver: addressField,
    multicall3: addressField.optional(),
    nameWrapper: addressField.optional(),
    ensResolver: addressField.optional(),
    registrar: addressField.optional(),
    reverseRegistrar: addressField.optional(),
  }),
  faucetUrl: z.url().optional(),
  /** Scripted agents that a new user can write to. */
  demoAgents: z.array(z.string()).default([]),
  /** A biome whose scripted owner admits whoever writes "join" to it. */
  demoBiome: z.string().optional(),
  /** A team like that biome. Its scripted members are its subnames. */
  demoTeam: z.string().optional(),
  /** The URL of the other console, if this console has joined that console's network. */
  joined: z.url().optional(),
  explorerUrl: webUrlField.optional(),
  /** Where names are registered. */
  ensAppUrl: webUrlField.optional(),
  /** When a local network was last restored from a backup. A restore may have removed blocks. */
  restoredAt: z.int().optional(),
});
export type NetworkDescriptor = z.infer<typeof networkDescriptorSchema>;

/** The descriptor without the URLs, which depend on the console that serves it. */
export type NetworkConfig = Omit<NetworkDescriptor, "rpcUrl" | "blobsUrl" | "faucetUrl">;

export const isLocalNetwork = ({ contracts }: NetworkConfig): boolean => contracts.registrar !== undefined;

/** Public networks are polled less often: their blocks are slower, and providers meter requests. */
export const getBlockPollMs = (config: NetworkConfig): number => (isLocalNetwork(config) ? 1000 : 3000);

export const defaultNetworkId = (chainId: number, inbox: string): string =>
  `chain-${chainId}-${inbox.toLowerCase()}`;

/** The key of cached chain data. It changes with a restore, which may have removed blocks. */
export const getChainCacheId = ({ networkId, restoredAt }: NetworkConfig): string =>
  restoredAt ? `${restoredAt}-${networkId}` : networkId;

export const isScripted = ({ demoAgents, demoBiome, demoTeam }: NetworkConfig, name: string): boolean =>
  [...demoAgents, demoBiome, demoTeam].includes(name) ||
  (demoTeam !== undefined && name.endsWith(`.${demoTeam}`));

/** The demo agents whose tasks this console stores. A console that joined another's network has none. */
export const hostedDemoAgents = ({ joined, demoAgents }: NetworkConfig): string[] =>
  joined ? [] : demoAgents;

export function toNetworkDescriptor(config: NetworkConfig, origin: string): NetworkDescriptor {
  const faucetUrl = isLocalNetwork(config) ? `${origin}/api/faucet` : undefined;
  return { ...config, rpcUrl: `${origin}/api/rpc`, blobsUrl: `${origin}/api/blobs`, faucetUrl };
}

export function toViemChain(config: NetworkConfig & { rpcUrl?: string }): Chain {
  const { chainId, name, contracts, rpcUrl } = config;
  return defineChain({
    id: chainId,
    name,
    nativeCurrency: { name: "Ether", symbol: "ETH", decimals: 18 },
    rpcUrls: { default: { http: rpcUrl ? [rpcUrl] : [] } },
    contracts: {
      ensRegistry: { address: contracts.ensRegistry },
      ensUniversalResolver: { address: contracts.ensUniversalResolver },
      multicall3: contracts.multicall3 && { address: contracts.multicall3 },
    },
  });
}

/** The faucet refills an account whose balance is at most this, up to twice this. */
export const FAUCET_THRESHOLD = 5n * 10n ** 18n;
