import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import { useDesk } from "@/components/keys/desk";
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
