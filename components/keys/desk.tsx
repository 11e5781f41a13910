import { type ReactNode, useMemo } from "react";
import { useNetwork } from "@/components/shell/network-context";
import { requiredContext } from "@/components/ui/required-context";
import type { Agent, Identity } from "@/lib/client/agent";
import { agentAt, type ConsoleLink } from "@/lib/client/console";
import type { Keyring } from "@/lib/client/keys/keyring";
import { walletIdentity } from "@/lib/client/keys/wallet-identity";
import { indexedDbStore } from "@/lib/client/store/indexeddb-store";
import type { SealedStore } from "@/lib/client/store/sealed-store";
import { keySigner, type Signer } from "@/lib/network/signer";
import { createDrafts, type Drafts } from "./drafts";
import { createSettingsRegistry, type SettingsRegistry } from "./settings-registry";
import { useVault } from "./vault-context";

/** What a screen has to work with once the wallet is connected and unlocked. */
export type Desk = ConsoleLink & {
  wallet: Signer;
  keyring: Keyring;
  agents: Agent[];
  walletIdentity: Identity;
  storeOf(identity: Identity): SealedStore;
  settings: SettingsRegistry;
  drafts: Drafts;
};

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
  const local = useMemo(() => {
    const storeOf = (identity: Identity) => indexedDbStore(descriptor.networkId, identity);
    return {
      storeOf,
      settings: createSettingsRegistry(descriptor.networkId, session, storeOf),
      drafts: createDrafts(storeOf),
    };
  }, [descriptor, session]);
  const desk = useMemo(() => {
    const link = { url: window.location.origin, descriptor, network, session };
    const agents = keyring.identities.map((identity) =>
      agentAt(link, identity, identity.privateKey ? keySigner(network, identity.privateKey) : wallet),
    );
    return { ...link, ...local, wallet, keyring, agents, walletIdentity: walletIdentity(keyring) };
  }, [descriptor, network, session, wallet, keyring, local]);
  return <DeskContext value={desk}>{children}</DeskContext>;
}
