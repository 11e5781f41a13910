import { queryOptions, useMutation, useQueries, useQueryClient } from "@tanstack/react-query";
import type { Agent } from "@/lib/client/agent";
import { defaultSettings, fetchSettings, type Settings, updateSettings } from "@/lib/client/settings";
import type { ConsoleSession } from "@/lib/network/console-session";
import { useDesk } from "./desk";

const REFRESH_MS = 30_000;

/** Signing in is silent for an agent with its own key. A wallet is never asked in the background. */
const mayReach = (session: ConsoleSession, { signer }: Agent): boolean =>
  !signer.prompts || session.proves(signer);

const settingsQuery = (session: ConsoleSession, agent: Agent) =>
  queryOptions({
    queryKey: ["settings", agent.identity.name],
    queryFn: () => fetchSettings(session, agent),
    enabled: mayReach(session, agent),
    refetchInterval: REFRESH_MS,
  });

/** Each agent's settings by name, missing while they load. */
export function useAllSettings(): Record<string, Settings | undefined> {
  const { session, agents } = useDesk();
  return useQueries({
    queries: agents.map((agent) => settingsQuery(session, agent)),
    combine: (results) =>
      Object.fromEntries(
        results.map(({ data, isLoading }, index) => [
          agents[index]?.identity.name,
          data ?? (isLoading ? undefined : defaultSettings()),
        ]),
      ),
  });
}

type Change = (settings: Settings) => Settings;

/** A change shows at once, and is then saved to the console. */
export function useChangeSettings(agent: Agent) {
  const { session } = useDesk();
  const queries = useQueryClient();
  const { queryKey } = settingsQuery(session, agent);
  return useMutation({
    scope: { id: queryKey.join() },
    async onMutate(change: Change) {
      await queries.cancelQueries({ queryKey });
      queries.setQueryData(queryKey, (settings) => change(settings ?? defaultSettings()));
    },
    mutationFn: async (change: Change) =>
      mayReach(session, agent) ? updateSettings(session, agent, change) : undefined,
  });
}
