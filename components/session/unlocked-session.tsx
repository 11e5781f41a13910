import { useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { createStore, type StoreApi } from "zustand";
import { createRequiredContext } from "@/components/ui/hooks/required-context";
import { Splash } from "@/components/ui/logo";
import type { Agent, Identity } from "@/lib/client/agent";
import type { ConsoleConnection } from "@/lib/client/chain/connection";
import { EventHub } from "@/lib/client/events/event-hub";
import {
  type AgentListState,
  AgentListSync,
  INITIAL_AGENT_LIST_STATE,
} from "@/lib/client/identity/agent-list-sync";
import type { Keyring } from "@/lib/client/identity/keyring";
import { walletStorageIdentity } from "@/lib/client/identity/wallet-identity";
import { Machines } from "@/lib/client/machines/machines";
import type { AgentWithRecordQueue } from "@/lib/client/outbox/wait-for-removals";
import { toAccountAgent } from "@/lib/client/records/account";
import { openIndexedDbStore } from "@/lib/client/store/indexeddb-store";
import type { SealedStore } from "@/lib/client/store/sealed-store";
import type { Signer } from "@/lib/network/rpc/signer";
import { raceTimeout } from "@/lib/network/timeout";
import { createDraftStore, type DraftStore } from "./state/draft-store";
import { useNetwork } from "./state/network-context";
import { createRecordJobs, type RecordJobs } from "./state/record-jobs";
import { createSettingsRegistry, type SettingsRegistry } from "./state/settings-registry";
import { createVaultWriterAccount } from "./state/vault-account";
import { useVault, useVaultStore } from "./state/vault-context";

/** A browser whose storage hangs must still get a dashboard. */
const DRAFTS_TIMEOUT_MS = 3000;

/** The keys, agents and stores that are available once the wallet is connected and unlocked. */
export type UnlockedSession = ConsoleConnection & {
  wallet: Signer;
  keyring: Keyring;
  agents: Agent[];
  agentNames: string[];
  walletIdentity: Identity;
  storeOf(identity: Identity): SealedStore;
  settings: SettingsRegistry;
  drafts: DraftStore;
  events: EventHub;
  records: RecordJobs;
  machines: Machines;
  agentList: AgentListSync;
  agentListState: StoreApi<AgentListState>;
};

export const [SessionContext, useSession] = createRequiredContext<UnlockedSession>("The unlocked session");

export function useAgent(name: string | undefined): Agent | undefined {
  return useSession().agents.find(({ identity }) => identity.name === name);
}

type Props = Pick<UnlockedSession, "wallet" | "keyring"> & { children: ReactNode };

export function SessionProvider({ wallet, keyring, children }: Props) {
  const { descriptor, network } = useNetwork();
  const { consoleSession } = useVault();
  const vault = useVaultStore();
  const queries = useQueryClient();
  const stores = useMemo(() => {
    const storeOf = (identity: Identity) => openIndexedDbStore(descriptor.networkId, identity);
    return {
      storeOf,
      settings: createSettingsRegistry(descriptor.networkId, consoleSession, storeOf),
      drafts: createDraftStore(storeOf),
      events: new EventHub(),
    };
  }, [descriptor, consoleSession]);
  const { account, records, machines, agentList, agentListState } = useMemo(() => {
    const link = { url: window.location.origin, descriptor, network, session: consoleSession };
    const account = createVaultWriterAccount(vault, link, wallet);
    const store = () => stores.storeOf(walletStorageIdentity(account.keyring()));
    const agentListState = createStore<AgentListState>(() => INITIAL_AGENT_LIST_STATE);
    const writer = () => ({
      ...link,
      agents: account.identities().map((identity) => toAccountAgent(account, identity)),
    });
    const agentList = new AgentListSync({ ...account, store, writer, onChange: agentListState.setState });
    const machines = new Machines({ network, keyring: account.keyring, writer });
    const archive = (identity: Identity) => agentList.retire(identity);
    const records = createRecordJobs({
      ...stores,
      account: { ...account, machines, archive },
      store,
      queries,
    });
    return { account, agentList, agentListState, machines, records };
  }, [descriptor, network, consoleSession, vault, wallet, queries, stores]);
  useEffect(() => records.start(), [records]);

  const unlocked = useMemo(() => {
    const agents = keyring.identities.map(
      (identity): AgentWithRecordQueue => ({ ...toAccountAgent(account, identity), records: records.queue }),
    );
    const agentNames = keyring.identities.map(({ name }) => name);
    const keys = { wallet, keyring, agents, agentNames, walletIdentity: walletStorageIdentity(keyring) };
    return { ...account.link, ...stores, ...keys, records, machines, agentList, agentListState };
  }, [account, wallet, keyring, stores, records, machines, agentList, agentListState]);
  return (
    <SessionContext value={unlocked}>{useDraftsLoaded(unlocked) ? children : <Splash />}</SessionContext>
  );
}

/** No form is shown until the stored drafts are in memory, since typing in it would overwrite its draft. */
function useDraftsLoaded({ drafts, walletIdentity, keyring }: UnlockedSession): boolean {
  const [loaded, setLoaded] = useState(false);
  useEffect(() => {
    const loads = [walletIdentity, ...keyring.identities].map(drafts.loadAll);
    void raceTimeout(DRAFTS_TIMEOUT_MS, Promise.allSettled(loads)).then(() => setLoaded(true));
  }, [drafts, walletIdentity, keyring]);
  return loaded;
}
