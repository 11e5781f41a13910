import { useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect, useMemo } from "react";
import { createStore, type StoreApi } from "zustand";
import { createRecordJobs, type RecordJobs } from "@/components/chain/record-jobs";
import { useNetwork } from "@/components/shell/network-context";
import { requiredContext } from "@/components/ui/required-context";
import type { Agent, Identity } from "@/lib/client/agent";
import type { ConsoleLink } from "@/lib/client/console";
import { type AgentListState, AgentListSync, UNREAD_LIST } from "@/lib/client/keys/agent-list-sync";
import type { Keyring } from "@/lib/client/keys/keyring";
import { walletIdentity } from "@/lib/client/keys/wallet-identity";
import { agentOf } from "@/lib/client/records/account";
import type { QueuedAgent } from "@/lib/client/send/removal-hold";
import { indexedDbStore } from "@/lib/client/store/indexeddb-store";
import type { SealedStore } from "@/lib/client/store/sealed-store";
import type { Signer } from "@/lib/network/signer";
import { vaultAccount } from "./account";
import { createDrafts, type Drafts } from "./drafts";
import { createSettingsRegistry, type SettingsRegistry } from "./settings-registry";
import { useVault, useVaultStore } from "./vault-context";

/** The keys, agents and stores that are available once the wallet is connected and unlocked. */
export type Desk = ConsoleLink & {
  wallet: Signer;
  keyring: Keyring;
  agents: Agent[];
  walletIdentity: Identity;
  storeOf(identity: Identity): SealedStore;
  settings: SettingsRegistry;
  drafts: Drafts;
  records: RecordJobs;
  agentList: AgentListSync;
  agentListState: StoreApi<AgentListState>;
};

const [DeskContext, useDesk] = requiredContext<Desk>("The unlocked session");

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
  const vault = useVaultStore();
  const queries = useQueryClient();
  const local = useMemo(() => {
    const storeOf = (identity: Identity) => indexedDbStore(descriptor.networkId, identity);
    return {
      storeOf,
      settings: createSettingsRegistry(descriptor.networkId, session, storeOf),
      drafts: createDrafts(storeOf),
    };
  }, [descriptor, session]);
  const { account, records, agentList, agentListState } = useMemo(() => {
    const link = { url: window.location.origin, descriptor, network, session };
    const account = vaultAccount(vault, link, wallet);
    const store = () => local.storeOf(walletIdentity(account.keyring()));
    const agentListState = createStore<AgentListState>(() => UNREAD_LIST);
    const agentList = new AgentListSync({
      ...account,
      store,
      writer: () => ({ ...link, agents: account.identities().map((identity) => agentOf(account, identity)) }),
      onChange: agentListState.setState,
    });
    return {
      account,
      agentList,
      agentListState,
      records: createRecordJobs({ ...local, account, store, queries }),
    };
  }, [descriptor, network, session, vault, wallet, queries, local]);
  useEffect(() => records.start(), [records]);

  const desk = useMemo(() => {
    const agents = keyring.identities.map(
      (identity): QueuedAgent => ({ ...agentOf(account, identity), records: records.queue }),
    );
    const own = { wallet, keyring, agents, walletIdentity: walletIdentity(keyring) };
    return { ...account.link, ...local, ...own, records, agentList, agentListState };
  }, [account, wallet, keyring, local, records, agentList, agentListState]);
  return <DeskContext value={desk}>{children}</DeskContext>;
}
