import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { useStore } from "zustand";
import { useChain } from "@/components/chain/use-chain";
import { sameJson } from "@/lib/client/biomes/change";
import { SeedRetiredError } from "@/lib/client/keys/agent-list-sync";
import { findHoldings, type Holding } from "@/lib/client/keys/holdings";
import { catchUpSeed, type Keyring, withHoldings, withIdentity } from "@/lib/client/keys/keyring";
import { foreignKey, latestKeys } from "@/lib/client/keys/latest-keys";
import { useDesk } from "./desk";
import { readAgentList } from "./read-agent-list";
import { useVault } from "./vault-context";

const LIST_RETRY_MS = 3000;
const LIST_REFRESH_MS = 30_000;

/** The wallet's names, as of the last time that the window had the focus. */
export function useHoldings(): Holding[] {
  const { network, keyring, walletIdentity } = useDesk();
  const { data } = useQuery({
    queryKey: ["own-agents", walletIdentity.keys.publicKey],
    queryFn: () => findHoldings(network, keyring),
    staleTime: 5000,
    gcTime: 0,
  });
  return data ?? [];
}

/** Takes up agents that were made or rotated on another device, or just before this page was closed. */
export function useKeyRefresh(): void {
  const { network, wallet, keyring, agents, agentListState } = useDesk();
  const { update } = useVault();
  const holdings = useHoldings();
  // One read for all, so that agents that were rotated together are taken up together.
  const { data: latest = [] } = useChain({
    key: ["latest keys", agents.map(({ identity }) => identity.keys.publicKey), keyring.formerSeeds.length],
    async read(lookups) {
      const searches = agents.map(async (agent) => {
        const identity = await latestKeys(lookups, keyring, agent);
        return {
          next: identity === agent.identity ? null : identity,
          foreign: await foreignKey(lookups, identity),
        };
      });
      // An agent that cannot be read is reported by its status, and holds up no other.
      return (await Promise.allSettled(searches)).flatMap((each) =>
        each.status === "fulfilled" ? each.value : [],
      );
    },
  });

  // A wallet that does not prompt can follow a "Replace all keys" by itself.
  const isRetired = useStore(agentListState, ({ error }) => error instanceof SeedRetiredError);
  const foreign = latest.flatMap((each) => each.foreign ?? []);
  useQuery({
    queryKey: ["next-seed", keyring.formerSeeds.length, foreign, isRetired],
    async queryFn() {
      update(await catchUpSeed(network, wallet, keyring, readAgentList));
      return true;
    },
    enabled: !wallet.prompts && keyring.source === "signature" && (foreign.length > 0 || isRetired),
    gcTime: 0,
  });

  useEffect(() => {
    const rotated = latest.flatMap(({ next }) => next ?? []);
    const change = (current: Keyring) => rotated.reduce(withIdentity, withHoldings(current, holdings));
    if (!sameJson(change(keyring), keyring)) update(change);
  });
}

/** Saves the imported agents at the console, and takes up those that another device has imported or removed. */
export function useAgentListSync(): void {
  const { keyring, agentList, agentListState } = useDesk();
  const isFailing = useStore(
    agentListState,
    ({ error }) => error !== undefined && !(error instanceof SeedRetiredError),
  );
  const keys = [keyring.seed, ...keyring.identities.map(({ keys }) => keys.publicKey)].join();
  // biome-ignore lint/correctness/useExhaustiveDependencies: new keys are a reason to save
  useEffect(() => {
    void agentList.refresh();
  }, [agentList, keys]);
  useEffect(() => {
    const refresh = () => document.hidden || void agentList.refresh();
    const timer = setInterval(refresh, isFailing ? LIST_RETRY_MS : LIST_REFRESH_MS);
    document.addEventListener("visibilitychange", refresh);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [agentList, isFailing]);
}
