import { useDesk } from "@/components/keys/desk";
import type { Agent } from "@/lib/client/agent";
import { writerFor } from "@/lib/client/publish";
import type { Signer } from "@/lib/network/signer";

/** Who sets a name's records: the wallet, unless the name belongs to the agent's own account. */
export function useWriter(agent: Agent | undefined): (name: string) => Promise<Signer> {
  const { network, wallet } = useDesk();
  return (name) => writerFor(network, name, wallet, agent?.signer ?? wallet);
}
