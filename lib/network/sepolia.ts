import { sepolia } from "viem/chains";
import type { NetworkFacts } from "./descriptor";

/** Tenderly's public gateway needs no key, and serves all of the chain's logs. Most free providers drop old ones. */
export const SEPOLIA_RPC_URL = "https://sepolia.gateway.tenderly.co";

/** It names no contract of ENSv2, whose addresses still change. The Universal Resolver leads to those. */
export const SEPOLIA: NetworkFacts = {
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

/** A chain that is shorter than its first block is a stand-in for the real one, and is read whole. */
export const startingBy = (facts: NetworkFacts, head: number): NetworkFacts =>
  head < facts.fromBlock ? { ...facts, fromBlock: 0 } : facts;
