import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import { useDesk } from "@/components/keys/desk";
import { useSearchParam } from "@/components/ui/use-search-param";
import type { Agent } from "@/lib/client/agent";

const useChoice = create(
  persist<{ name?: string }>(() => ({}), {
    name: "hermes.acting-as",
    storage: createJSONStorage(() => sessionStorage),
  }),
);

/** With no name, the user sees all their agents together. */
export const actAs = (name: string | undefined): void => void useChoice.setState({ name });

/** The agent that the user has chosen, or their only one. `undefined` stands for all of them. */
export function useActingAs(): Agent | undefined {
  const { agents } = useDesk();
  const { name } = useChoice();
  return agents.length === 1 ? agents[0] : agents.find(({ identity }) => identity.name === name);
}

/** In the URL, it asks for every agent in spite of "Acting as". No name is without a dot. */
const ALL_AGENTS = "all";

/**
 * The agent that a list is narrowed to: the one in the URL, or else the one that the user has chosen to act as.
 * A user's only agent narrows nothing, so that the demo agents still show.
 */
export function useAgentFilter(): [agent: string | undefined, choose: (agent: string | undefined) => void] {
  const { agents } = useDesk();
  const actingAs = useActingAs()?.identity.name;
  const [inUrl, setInUrl] = useSearchParam("agent");
  const chosen = agents.length > 1 ? actingAs : undefined;
  return [
    inUrl === ALL_AGENTS ? undefined : (inUrl ?? chosen),
    (agent) => setInUrl(agent === chosen ? undefined : (agent ?? ALL_AGENTS)),
  ];
}

/** Takes out of the URL the filters that belong to one agent, so that a list follows a new "Acting as". */
export function dropAgentFilters(): void {
  const url = new URL(window.location.href);
  const present = ["agent", "caller", "peer"].filter((name) => url.searchParams.has(name));
  for (const name of present) url.searchParams.delete(name);
  if (present.length > 0) window.history.replaceState(null, "", url);
}
