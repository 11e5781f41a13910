import { useChain } from "@/components/chain/use-chain";
import { useDesk } from "@/components/keys/desk";
import { readOwner, sameAddress } from "@/lib/network/ens-names";

/** The names under which the wallet can make subnames, shortest first. */
export function useParents(): string[] {
  const { agents, wallet } = useDesk();
  const names = agents.map(({ identity }) => identity.name);
  const { data } = useChain({
    key: ["owners", names],
    read: ({ ledger }) => Promise.all(names.map((name) => readOwner(ledger, name))),
  });
  const depth = (name: string) => name.split(".").length;
  return names
    .filter((_, index) => !data || sameAddress(data[index], wallet.address))
    .sort((a, b) => depth(a) - depth(b));
}
