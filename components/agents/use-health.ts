import { formatEther } from "viem";
import { type ChainRead, useChain, useChainAll } from "@/components/chain/use-chain";
import { useDesk } from "@/components/keys/desk";
import type { Agent, Identity } from "@/lib/client/agent";
import { type AgentHealth, readHealth } from "@/lib/client/fleet/health";
import { readAgentNames } from "@/lib/network/directory";

export const healthOf = (identity: Identity): ChainRead<AgentHealth> => ({
  key: ["health", identity.name, identity.keys.publicKey],
  read: (lookups) => readHealth(lookups, identity),
});

export function useFleet(): { agent: Agent; health: AgentHealth | undefined; failed: boolean }[] {
  const { agents } = useDesk();
  const results = useChainAll(agents.map(({ identity }) => healthOf(identity)));
  return agents.map((agent, index) => ({
    agent,
    health: results[index]?.data,
    failed: results[index]?.isError ?? false,
  }));
}

/** Every agent on the network that has a key, the user's own included. */
export function useAgentDirectory() {
  return useChain({
    key: ["agents"],
    async read(lookups) {
      const names = await readAgentNames(lookups.ledger);
      const records = await Promise.all(names.map((name) => lookups.records(name).catch(() => undefined)));
      return names.filter((_, index) => records[index]?.publicKey).sort();
    },
  });
}

export const formatGas = (wei: bigint): string =>
  `${Number(formatEther(wei)).toLocaleString("en", { maximumSignificantDigits: 4 })} ETH`;

export const keyKindOf = ({ privateKey, origin }: Identity): string =>
  !privateKey ? "Wallet signs" : origin ? "Own key" : "Imported key";
