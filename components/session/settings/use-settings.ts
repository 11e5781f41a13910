import { useCallback, useEffect } from "react";
import { useStore } from "zustand";
import { useShallow } from "zustand/shallow";
import type { Agent } from "@/lib/client/agent";
import type { SettingsState } from "@/lib/client/settings/agent-settings";
import type { SettingsChange } from "@/lib/client/settings/changes";
import type { Settings } from "@/lib/client/settings/settings";
import { type UnlockedSession, useSession } from "../unlocked-session";

const RETRY_MS = 3000;
const TICKS_PER_REFRESH = 10;
const LOADING: SettingsState = { status: "loading", pending: [] };

/** An agent with its own key signs in silently. A wallet is never prompted in the background. */
export const isSignedIn = ({ session }: UnlockedSession, { signer }: Agent): boolean =>
  !signer.prompts || session.isSignedIn(signer);

/** The last known settings by agent name. An entry is undefined until it has loaded once. */
export function useAllSettings(): Record<string, Settings | undefined> {
  const { agents, settings } = useSession();
  return useStore(
    settings.states,
    useShallow((states) =>
      Object.fromEntries(agents.map(({ identity: { name } }) => [name, states[name]?.settings])),
    ),
  );
}

export const useSettingsState = ({ identity }: Agent): SettingsState =>
  useStore(useSession().settings.states, (states) => states[identity.name]) ?? LOADING;

/** Changes apply locally at once and are queued for the console. `SettingsSaveStatus` shows progress. */
export function useChangeSettings(agent: Agent): (change: SettingsChange) => void {
  const { settings } = useSession();
  return useCallback((change) => void settings.change(agent, change), [settings, agent]);
}

/** Refreshes every agent's settings periodically, and retries failed loads and saves sooner. */
export function useSettingsSync(): void {
  const { agents, settings } = useSession();
  useEffect(() => {
    function refresh(isDue: (agent: Agent) => boolean): void {
      for (const agent of agents.filter(isDue)) void settings.get(agent).refresh();
    }
    const refreshAll = () => refresh(() => true);
    const unfollow = settings.follow(agents);
    refreshAll();
    let ticks = 0;
    const timer = setInterval(() => {
      const isFullRefresh = ++ticks % TICKS_PER_REFRESH === 0 && !document.hidden;
      refresh((agent) => isFullRefresh || "error" in settings.get(agent).state);
    }, RETRY_MS);
    const stop = new AbortController();
    window.addEventListener("online", refreshAll, { signal: stop.signal });
    document.addEventListener("visibilitychange", () => document.hidden || refreshAll(), {
      signal: stop.signal,
    });
    return () => {
      clearInterval(timer);
      unfollow();
      stop.abort();
    };
  }, [agents, settings]);
}
