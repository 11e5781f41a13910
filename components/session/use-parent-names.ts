import { isNameOwner } from "@/lib/network/ens/write-records";
import { splitName } from "@/lib/protocol/names";
import { useChainQuery } from "./hooks/use-chain-query";
import { useSession } from "./unlocked-session";

/** The ENS names under which the wallet can create subnames, those with the fewest labels first. */
export function useParentNames(): string[] {
  const { agents, wallet } = useSession();
  // Check each agent's parent too: the wallet may own it even though it is not an agent.
  const withParents = agents.flatMap(({ identity: { name } }) => [name, splitName(name).parent]);
  const names = [...new Set(withParents)].filter((name) => name.includes("."));
  const { data } = useChainQuery({
    key: ["owners", names],
    read: ({ chain }) => Promise.all(names.map((name) => isNameOwner(chain, wallet.address, name))),
  });
  const depth = (name: string) => name.split(".").length;
  return names
    .filter((name, index) => data?.[index] ?? agents.some(({ identity }) => identity.name === name))
    .sort((a, b) => depth(a) - depth(b));
}
