import { sepolia } from "viem/chains";
import type { NetworkConfig } from "./config";

/** Tenderly's public gateway needs no key and serves all logs. Most free providers prune old ones. */
export const SEPOLIA_RPC_URL = "https://sepolia.gateway.tenderly.co";

/** ENSv2's addresses still change, so they are not listed. The Universal Resolver finds them. */
export const SEPOLIA: NetworkConfig = {
  networkId: "sepolia",
  name: "Sepolia",
  chainId: sepolia.id,
  // March 2026, before the inbox contract was written.
  fromBlock: 10_400_000,
  contracts: {
    inbox: "0x1cCD7DDb0c5F42BDB22D8893aDC5E7EA68D9CDD8",
    ensRegistry: "0x00000000000C2E074eC69A0dFb2997BA6C7d2e1e",
    nameWrapper: "0x0635513f179D50A207757E05759CbD106d7dFcE8",
    ensUniversalResolver: sepolia.contracts.ensUniversalResolver.address,
    multicall3: sepolia.contracts.multicall3.address,
  },
  demoAgents: [],
  explorerUrl: sepolia.blockExplorers.default.url,
  ensAppUrl: "https://sepolia.app.ens.domains",
};

/** A chain whose head is below `fromBlock` is a test copy of the real one, and is read from block 0. */
export const withValidFromBlock = (config: NetworkConfig, head: number): NetworkConfig =>
  head < config.fromBlock ? { ...config, fromBlock: 0 } : config;
