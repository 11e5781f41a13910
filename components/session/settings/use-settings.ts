import { useCallback, useEffect } from "react";
import { useStore } from "zustand";
import { useShallow } from "zustand/shallow";
import { useEventListener, useInterval } from "@/components/ui/hooks/use-listeners";
import type { Agent } from "@/lib/client/agent";
import type { SettingsState } from "@/lib/client/settings/agent-settings";
import { type SettingsChange, setSettingsField } from "@/lib/client/settings/changes";
import type { Settings } from "@/lib/client/settings/settings";
import { useForegroundPoll } from "../hooks/use-foreground-poll";
import { type UnlockedSession, useSession } from "../unlocked-session";

const RETRY_MS = 3000;
const REFRESH_MS = 30_000;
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
  const refresh = (due: Agent[]) => Promise.all(due.map((agent) => settings.get(agent).refresh()));
  useEffect(() => {
    const unfollow = settings.follow(agents);
    for (const agent of agents) void settings.get(agent).refresh();
    return unfollow;
  }, [agents, settings]);
  useInterval(() => refresh(agents.filter((agent) => "error" in settings.get(agent).state)), RETRY_MS);
  useForegroundPoll(() => refresh(agents), REFRESH_MS);
  useEventListener(window, "online", () => refresh(agents));
}

/** Whether the agent writes history chains. By default it does, unless that costs a wallet prompt. */
export function useChainHistorySetting(agent: Agent): [boolean, (on: boolean) => void] {
  const chosen = useAllSettings()[agent.identity.name]?.chainHistory;
  const change = useChangeSettings(agent);
  const set = (on: boolean) => change(setSettingsField(["chainHistory"], on));
  return [chosen ?? !agent.signer.prompts, set];
}
