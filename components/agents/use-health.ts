import { formatEther } from "viem";
import { type ChainRead, useChain, useChainAll } from "@/components/chain/use-chain";
import { useDesk } from "@/components/keys/desk";
import { useHoldings } from "@/components/keys/use-key-refresh";
import type { Agent, Identity } from "@/lib/client/agent";
import { type AgentStatus, readStatus } from "@/lib/client/fleet/status";
import type { Keyring } from "@/lib/client/keys/keyring";
import { readAgentNames } from "@/lib/network/directory";

export const statusOf = (keyring: Keyring, agent: Agent): ChainRead<AgentStatus> => ({
  key: ["status", agent.identity.name, agent.identity.keys.publicKey, keyring.formerSeeds.length],
  read: (lookups) => readStatus(lookups, keyring, agent),
});

export const useStatus = (agent: Agent) => useChain(statusOf(useDesk().keyring, agent));

export function useFleet(): { agent: Agent; status: AgentStatus | undefined; failed: boolean }[] {
  const { agents, keyring } = useDesk();
  const results = useChainAll(agents.map((agent) => statusOf(keyring, agent)));
  return agents.map((agent, index) => ({
    agent,
    status: results[index]?.data,
    failed: results[index]?.isError ?? false,
  }));
}

/** Agents that send from the wallet's own account, and whose keys this device has not derived yet. */
export function useUnopenedAgents(): { name: string; pointsAway: boolean }[] {
  const { identities } = useDesk().keyring;
  return useHoldings().flatMap((holding) =>
    holding.kind === "wallet-signs" &&
    holding.publicKey &&
    !identities.some(({ name }) => name === holding.name)
      ? holding
      : [],
  );
}

/** The names of all agents on the network that publish an encryption key, including the user's. */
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
