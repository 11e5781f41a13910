import { type ReactNode, useMemo } from "react";
import { useNetwork } from "@/components/shell/network-context";
import { requiredContext } from "@/components/ui/required-context";
import type { Agent } from "@/lib/client/agent";
import { agentAt, type ConsoleLink } from "@/lib/client/console";
import type { Keyring } from "@/lib/client/keys/keyring";
import { indexedDbPrivateStore, type PrivateStore } from "@/lib/client/private-store";
import { keySigner, type Signer } from "@/lib/network/signer";
import { useVault } from "./vault-context";

/** What a screen has to work with once the wallet is connected and unlocked. */
export type Desk = ConsoleLink & { wallet: Signer; keyring: Keyring; agents: Agent[]; store: PrivateStore };

const [DeskContext, useDesk] = requiredContext<Desk>("The desk");

export { useDesk };

export function useAgent(name: string | undefined): Agent | undefined {
  return useDesk().agents.find(({ identity }) => identity.name === name);
}

export function DeskProvider({
  wallet,
  keyring,
  children,
}: Pick<Desk, "wallet" | "keyring"> & { children: ReactNode }) {
  const { descriptor, network } = useNetwork();
  const { session } = useVault();
  const store = useMemo(() => indexedDbPrivateStore(descriptor.networkId), [descriptor]);
  const desk = useMemo(() => {
    const link = { url: window.location.origin, descriptor, network, session };
    const agents = keyring.identities.map((identity) =>
      agentAt(link, identity, identity.privateKey ? keySigner(network, identity.privateKey) : wallet),
    );
    return { ...link, wallet, keyring, agents, store };
  }, [descriptor, network, session, wallet, keyring, store]);
  return <DeskContext value={desk}>{children}</DeskContext>;
}
