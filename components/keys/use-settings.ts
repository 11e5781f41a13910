import { queryOptions, useMutation, useQueries, useQueryClient } from "@tanstack/react-query";
import { useCallback } from "react";
import type { Agent } from "@/lib/client/agent";
import {
  defaultSettings,
  fetchSettings,
  policyOf,
  type Settings,
  updateSettings,
} from "@/lib/client/settings";
import type { AgentPolicy } from "@/lib/protocol/policy";
import { type Desk, useDesk } from "./desk";

const REFRESH_MS = 30_000;
const SHELF = "settings";

/** Signing in is silent for an agent with its own key. A wallet is never asked in the background. */
export const mayReachSettings = ({ session }: Desk, { signer }: Agent): boolean =>
  !signer.prompts || session.proves(signer);

function keepCopy({ store }: Desk, { identity }: Agent, settings: Settings): Settings {
  store.put(identity, SHELF, "", settings).catch(() => {});
  return settings;
}

/** The console's copy, or else the last one that this device knew. */
async function loadSettings(desk: Desk, agent: Agent): Promise<Settings> {
  const fetched =
    mayReachSettings(desk, agent) && (await fetchSettings(desk.session, agent).catch(() => undefined));
  if (fetched) return keepCopy(desk, agent, fetched);
  const copy = await desk.store.get<Settings>(agent.identity, SHELF, "").catch(() => undefined);
  return { ...defaultSettings(), ...copy };
}

const settingsQuery = (desk: Desk, agent: Agent) =>
  queryOptions({
    queryKey: ["settings", agent.identity.name],
    queryFn: () => loadSettings(desk, agent),
    staleTime: 5000,
  });

/** Each agent's settings by name, missing while they load. */
export function useAllSettings(): Record<string, Settings | undefined> {
  const desk = useDesk();
  const { agents } = desk;
  return useQueries({
    queries: agents.map((agent) => ({ ...settingsQuery(desk, agent), refetchInterval: REFRESH_MS })),
    combine: useCallback(
      (results: { data?: Settings }[]) =>
        Object.fromEntries(agents.map(({ identity }, index) => [identity.name, results[index]?.data])),
      [agents],
    ),
  });
}

/** The policy as the console has it at this moment, since another device may have changed it. */
export function useFetchPolicy(): (agent: Agent) => Promise<AgentPolicy> {
  const desk = useDesk();
  return async (agent) => policyOf(await loadSettings(desk, agent));
}

type Change = (settings: Settings) => Settings;

/** A change shows at once, and is then saved to the console. */
export function useChangeSettings(agent: Agent) {
  const desk = useDesk();
  const queries = useQueryClient();
  const { queryKey } = settingsQuery(desk, agent);
  return useMutation({
    scope: { id: queryKey.join() },
    async onMutate(change: Change) {
      void queries.cancelQueries({ queryKey }, { revert: false });
      queries.setQueryData(queryKey, (settings) => change(settings ?? defaultSettings()));
    },
    async mutationFn(change: Change) {
      const reachable = mayReachSettings(desk, agent);
      keepCopy(
        desk,
        agent,
        reachable
          ? await updateSettings(desk.session, agent, change)
          : change(await loadSettings(desk, agent)),
      );
    },
  });
}
