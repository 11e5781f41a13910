import { createStore } from "zustand";
import type { ConsoleSession } from "@/lib/api/console-session";
import type { Agent, Identity } from "@/lib/client/agent";
import { AgentSettings, type SettingsState } from "@/lib/client/settings/agent-settings";
import type { SettingsChange } from "@/lib/client/settings/changes";
import { getOrCreate } from "@/lib/client/store/get-or-create";
import type { SealedStore } from "@/lib/client/store/sealed-store";

export type SettingsRegistry = ReturnType<typeof createSettingsRegistry>;

const keyOf = ({ identity: { name, keys } }: Agent): string => `${name} ${keys.publicKey}`;

/** Keeps one `AgentSettings` per agent outside React, so that it survives navigation. */
export function createSettingsRegistry(
  networkId: string,
  consoleSession: ConsoleSession,
  storeOf: (identity: Identity) => SealedStore,
) {
  const states = createStore<Record<string, SettingsState | undefined>>(() => ({}));
  const instances = new Map<string, AgentSettings>();
  let activeKeys = new Set<string>();
  let otherTabs: BroadcastChannel | undefined;

  function get(agent: Agent): AgentSettings {
    const { identity } = agent;
    function onChange(state: SettingsState): void {
      // After a key rotation, keep showing the old settings until they load with the new keys.
      const isBlank = state.status === "loading" && !state.settings;
      if (activeKeys.has(keyOf(agent)) && !isBlank) states.setState({ [identity.name]: state });
    }
    const options = { agent, session: consoleSession, store: storeOf(identity), onChange };
    const settings = getOrCreate(instances, keyOf(agent), () => new AgentSettings(options));
    return Object.assign(settings, { options });
  }

  return {
    /** The settings state by agent name, as read with each agent's current keys. */
    states,
    get,
    /** Applies a change and notifies the other tabs. */
    async change(agent: Agent, change: SettingsChange): Promise<void> {
      await get(agent).change(change);
      otherTabs?.postMessage(agent.identity.name);
    },
    /** Sets each agent's current keys and listens for other tabs' changes. Returns an unsubscribe. */
    follow(agents: Agent[]): () => void {
      activeKeys = new Set(agents.map(keyOf));
      otherTabs = new BroadcastChannel(`hermes.settings.${networkId}`);
      otherTabs.onmessage = ({ data }) => {
        for (const agent of agents) if (agent.identity.name === data) void get(agent).refresh();
      };
      return () => {
        otherTabs?.close();
        otherTabs = undefined;
      };
    },
  };
}
