import { createStore, type StoreApi } from "zustand";
import type { Agent, Identity } from "@/lib/client/agent";
import { remember } from "@/lib/client/remember";
import { AgentSettings, type SettingsState } from "@/lib/client/settings/agent-settings";
import type { SettingsChange } from "@/lib/client/settings/changes";
import type { SealedStore } from "@/lib/client/store/sealed-store";
import type { ConsoleSession } from "@/lib/network/console-session";

export type SettingsRegistry = {
  /** By name, for the keys that each agent has now. */
  states: StoreApi<Record<string, SettingsState | undefined>>;
  of(agent: Agent): AgentSettings;
  /** Makes a change, and tells the other tabs. */
  change(agent: Agent, change: SettingsChange): Promise<void>;
  /** Says which keys each name has now, and listens to the other tabs. It gives the function that stops that. */
  follow(agents: Agent[]): () => void;
};

const keyOf = ({ identity: { name, keys } }: Agent): string => `${name} ${keys.publicKey}`;

/** One `AgentSettings` for each agent of the page, whichever screens come and go. */
export function createSettingsRegistry(
  networkId: string,
  session: ConsoleSession,
  storeOf: (identity: Identity) => SealedStore,
): SettingsRegistry {
  const states = createStore<Record<string, SettingsState | undefined>>(() => ({}));
  const instances = new Map<string, AgentSettings>();
  let followed = new Set<string>();
  let otherTabs: BroadcastChannel | undefined;

  function of(agent: Agent): AgentSettings {
    const { identity } = agent;
    function onChange(state: SettingsState): void {
      // After a rotation, what the last keys had read stays on the screen until the new ones have read.
      const isBlank = state.status === "loading" && !state.settings;
      if (followed.has(keyOf(agent)) && !isBlank) states.setState({ [identity.name]: state });
    }
    const options = { agent, session, store: storeOf(identity), onChange };
    return Object.assign(
      remember(instances, keyOf(agent), () => new AgentSettings(options)),
      { options },
    );
  }

  return {
    states,
    of,
    async change(agent, change) {
      await of(agent).change(change);
      otherTabs?.postMessage(agent.identity.name);
    },
    follow(agents) {
      followed = new Set(agents.map(keyOf));
      otherTabs = new BroadcastChannel(`hermes.settings.${networkId}`);
      otherTabs.onmessage = ({ data }) => {
        for (const agent of agents) if (agent.identity.name === data) void of(agent).refresh();
      };
      return () => {
        otherTabs?.close();
        otherTabs = undefined;
      };
    },
  };
}
