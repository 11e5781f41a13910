import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import { useSearchParam } from "@/components/ui/hooks/use-search-param";
import { writeUrl } from "@/components/ui/routing/current-url";
import type { Agent } from "@/lib/client/agent";
import { useSession } from "./unlocked-session";

const useActingAsStore = create(
  persist<{ name?: string }>(() => ({}), {
    name: "hermes.acting-as",
    storage: createJSONStorage(() => sessionStorage),
  }),
);

/** Pass `undefined` to show all of the user's agents together. */
export const setActingAs = (name: string | undefined): void => void useActingAsStore.setState({ name });

/** The agent chosen under "Acting as", or the user's only agent. `undefined` means all agents. */
export function useActingAs(): Agent | undefined {
  const { agents } = useSession();
  const { name } = useActingAsStore();
  return agents.length === 1 ? agents[0] : agents.find(({ identity }) => identity.name === name);
}

/** `?agent=all` overrides "Acting as". It cannot clash with a name, since every name has a dot. */
const ALL_AGENTS = "all";

/**
 * The agent that a list is filtered by: the one in the URL, or else the one chosen under "Acting as". A user
 * with one agent gets no default filter, so that the demo agents still show.
 */
export function useAgentFilter(): [agent: string | undefined, choose: (agent: string | undefined) => void] {
  const { agents } = useSession();
  const actingAs = useActingAs()?.identity.name;
  const [inUrl, setInUrl] = useSearchParam("agent");
  const defaultAgent = agents.length > 1 ? actingAs : undefined;
  return [
    inUrl === ALL_AGENTS ? undefined : (inUrl ?? defaultAgent),
    (agent) => setInUrl(agent === defaultAgent ? undefined : (agent ?? ALL_AGENTS)),
  ];
}

/** Removes the per-agent filters from the URL, so that lists follow a new "Acting as" choice. */
export function clearAgentFilters(): void {
  const url = new URL(window.location.href);
  const present = ["agent", "caller", "peer"].filter((name) => url.searchParams.has(name));
  for (const name of present) url.searchParams.delete(name);
  if (present.length > 0) writeUrl(url, { replace: true });
}
