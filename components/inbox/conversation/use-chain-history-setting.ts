import { useAllSettings, useChangeSettings } from "@/components/session/settings/use-settings";
import type { Agent } from "@/lib/client/agent";
import { setSettingsField } from "@/lib/client/settings/changes";

/** Whether the agent writes history chains. By default it does, unless that costs a wallet prompt. */
export function useChainHistorySetting(agent: Agent): [boolean, (on: boolean) => void] {
  const chosen = useAllSettings()[agent.identity.name]?.chainHistory;
  const change = useChangeSettings(agent);
  return [
    chosen ?? !agent.signer.prompts,
    (chainHistory) => change(setSettingsField(["chainHistory"], chainHistory)),
  ];
}
