import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { useStore } from "zustand";
import { useInterval } from "@/components/ui/hooks/use-listeners";
import { SeedRetiredError } from "@/lib/client/identity/agent-list-sync";
import {
  addIdentityToKeyring,
  addOwnedNamesToKeyring,
  type Keyring,
  syncReplacedSeed,
} from "@/lib/client/identity/keyring";
import { findLatestKeys, findUnheldPublishedKey } from "@/lib/client/identity/keys/latest-keys";
import { findOwnedNames, type OwnedName } from "@/lib/client/identity/owned-names";
import { sameJson } from "@/lib/protocol/canonical-json";
import { useChainQuery } from "../hooks/use-chain-query";
import { useForegroundPoll } from "../hooks/use-foreground-poll";
import { useVault } from "../state/vault-context";
import { useSession } from "../unlocked-session";
import { readAgentList } from "./read-agent-list";

const LIST_RETRY_MS = 3000;
const LIST_REFRESH_MS = 30_000;

/** The wallet's names on the chain. They are refetched when the window regains focus. */
export function useOwnedNames(): OwnedName[] {
  const { network, keyring, walletIdentity } = useSession();
  const { data } = useQuery({
    queryKey: ["own-agents", walletIdentity.keys.publicKey],
    queryFn: () => findOwnedNames(network, keyring),
    staleTime: 5000,
    gcTime: 0,
  });
  return data ?? [];
}

/** Keeps the keyring up to date, whichever screen is shown. */
export function KeyringRefresh(): null {
  useKeyRefresh();
  useAgentListSync();
  return null;
}

/** Adds agents that were created or rotated on another device, or just before this page was closed. */
function useKeyRefresh(): void {
  const { network, wallet, keyring, agents, agentListState } = useSession();
  const { update } = useVault();
  const ownedNames = useOwnedNames();
  // One query covers all agents, so that those rotated together reach the keyring together.
  const { data: latest = [] } = useChainQuery({
    key: ["latest keys", agents.map(({ identity }) => identity.keys.publicKey), keyring.formerSeeds.length],
    async read(reader) {
      const searches = agents.map(async (agent) => {
        const identity = await findLatestKeys(reader, keyring, agent);
        const next = identity === agent.identity ? null : identity;
        return { next, foreign: await findUnheldPublishedKey(reader, identity) };
      });
      // Skip an agent that cannot be read. Its status shows the error, and the others still update.
      return (await Promise.allSettled(searches)).flatMap((each) =>
        each.status === "fulfilled" ? each.value : [],
      );
    },
  });

  // A wallet that never prompts can derive the new seed automatically after "Replace all keys".
  const isRetired = useStore(agentListState, ({ error }) => error instanceof SeedRetiredError);
  const foreign = latest.flatMap((each) => each.foreign ?? []);
  useQuery({
    queryKey: ["next-seed", keyring.formerSeeds.length, foreign, isRetired],
    async queryFn() {
      update(await syncReplacedSeed(network, wallet, keyring, readAgentList));
      return true;
    },
    enabled: !wallet.prompts && keyring.source === "signature" && (foreign.length > 0 || isRetired),
    gcTime: 0,
  });

  useEffect(() => {
    const rotated = latest.flatMap(({ next }) => next ?? []);
    const change = (current: Keyring) =>
      rotated.reduce(addIdentityToKeyring, addOwnedNamesToKeyring(current, ownedNames));
    if (!sameJson(change(keyring), keyring)) update(change);
  });
}

/** Syncs the agent list with the console: saves imports, and loads other devices' imports and removals. */
function useAgentListSync(): void {
  const { keyring, agentList, agentListState } = useSession();
  const isFailing = useStore(
    agentListState,
    ({ error }) => error !== undefined && !(error instanceof SeedRetiredError),
  );
  const keys = [keyring.seed, ...keyring.identities.map(({ keys }) => keys.publicKey)].join();
  // biome-ignore lint/correctness/useExhaustiveDependencies: save the list again when the keys change
  useEffect(() => void agentList.refresh(), [agentList, keys]);
  useForegroundPoll(() => agentList.refresh(), LIST_REFRESH_MS);
  useInterval(() => document.hidden || agentList.refresh(), isFailing && LIST_RETRY_MS);
}
