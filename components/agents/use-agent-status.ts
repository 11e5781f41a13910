import { type ChainQuery, useChainQueries, useChainQuery } from "@/components/session/hooks/use-chain-query";
import { useOwnedNames } from "@/components/session/keys/use-key-refresh";
import { useSession } from "@/components/session/unlocked-session";
import type { Agent, Identity } from "@/lib/client/agent";
import { type AgentStatus, readAgentStatus } from "@/lib/client/agents/status";
import type { Keyring } from "@/lib/client/identity/keyring";
import { readAgentNames } from "@/lib/network/ens/directory";
import { readRecord } from "@/lib/network/ens/records";

export const agentStatusQuery = (keyring: Keyring, agent: Agent): ChainQuery<AgentStatus> => ({
  key: ["status", agent.identity.name, agent.identity.keys.publicKey, keyring.formerSeeds.length],
  read: (reader) => readAgentStatus(reader, keyring, agent),
});

export const useAgentStatus = (agent: Agent) => useChainQuery(agentStatusQuery(useSession().keyring, agent));

export function useAgentStatuses(): { agent: Agent; status: AgentStatus | undefined; failed: boolean }[] {
  const { agents, keyring } = useSession();
  const results = useChainQueries(agents.map((agent) => agentStatusQuery(keyring, agent)));
  return agents.map((agent, index) => ({
    agent,
    status: results[index]?.data,
    failed: results[index]?.isError ?? false,
  }));
}

/** Agents that send from the wallet's own account, and whose keys this device has not derived yet. */
export function useAgentsWithoutKeys(): { name: string; pointsAway: boolean }[] {
  const { identities } = useSession().keyring;
  const isOpen = (name: string) => identities.some((identity) => identity.name === name);
  return useOwnedNames().flatMap((owned) =>
    owned.kind === "wallet-signs" && owned.publicKey && !isOpen(owned.name) ? owned : [],
  );
}

/** The names of all agents on the network that publish an encryption key, including the user's. */
export function useAgentDirectory() {
  return useChainQuery({
    key: ["agents"],
    async read(reader) {
      const names = await readAgentNames(reader.chain);
      const records = await Promise.all(names.map((name) => reader.records(name).catch(() => undefined)));
      return names.filter((_, index) => records[index]?.publicKey).sort();
    },
  });
}

export const useTextRecord = (name: string, key: string) =>
  useChainQuery({
    key: ["record", name, key],
    read: async ({ chain }) => (await readRecord(chain, name, key)) ?? "",
  });

export const describeKeyKind = ({ privateKey, origin }: Identity): string =>
  !privateKey ? "Wallet signs" : origin ? "Own key" : "Imported key";
