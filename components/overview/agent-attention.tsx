import { useStore } from "zustand";
import { describeRecordsProblem, RepairAgentButton } from "@/components/agents/records-repair";
import { useAgentStatuses, useUnopenedAgents } from "@/components/agents/use-agent-status";
import { BiomeChangeButton, describeStaleAnimus } from "@/components/records/biomes/repairs";
import {
  DismissWarningsButton,
  filterUndismissed,
  formatWarnings,
  getWarningsTone,
} from "@/components/records/warnings";
import { useBiomeAudits, useBiomes } from "@/components/session/biomes/use-biomes";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { useSession } from "@/components/session/unlocked-session";
import { paths } from "@/components/ui/routing/paths";
import type { Agent } from "@/lib/client/agent";
import type { AgentStatus } from "@/lib/client/agents/status";
import { isOnRetiredSeed, type Keyring } from "@/lib/client/identity/keyring";
import type { RecordWarning } from "@/lib/client/records/warning";
import { type AttentionItem, actionLink } from "./attention-item";

function* statusItems(keyring: Keyring, agent: Agent, status: AgentStatus): Generator<AttentionItem> {
  const { name } = agent.identity;
  const keysLink = (label: string) => actionLink(paths.agent(name, "keys"), label);
  const problem = describeRecordsProblem(name, status);
  if (problem) {
    const repair = status.state === "broken" && <RepairAgentButton agent={agent} repair={status.repair} />;
    yield { kind: "broken", text: problem, action: repair || keysLink("Open") };
  } else if (status.state === "sound") {
    if (status.unfinished)
      yield { kind: "rotation", text: `The rotation of ${name} is unfinished.`, action: keysLink("Finish") };
    if (isOnRetiredSeed(keyring, agent.identity)) {
      const text = `${name} still has keys that you meant to replace.`;
      yield { kind: "retiredKeys", text, action: keysLink("Rotate") };
    }
  }
  const usesItsGas = problem ? status.isCurrent : status.state === "sound";
  if (usesItsGas && status.lowOnGas && !status.unfinished)
    yield { kind: "lowGas", text: `${name} is low on gas.`, action: keysLink("Top up") };
}

/** Problems with the user's agents, and with the biomes that those agents own. */
export function useAgentAttentionItems(): { items: AttentionItem[]; loading: boolean } {
  const { keyring, records } = useSession();
  const statuses = useAgentStatuses();
  const audits = useBiomeAudits(useBiomes());
  const settings = useAllSettings();
  const unopened = useUnopenedAgents().filter(({ pointsAway }) => pointsAway);
  // Agents with a rotation in the queue are skipped, because the job tray shows its progress.
  const rotating = useStore(records.state, ({ jobs }) => jobs).flatMap(({ write }) =>
    write.kind === "keys" && write.purpose !== "repair" ? write.agents : [],
  );

  const items: AttentionItem[] = [];
  function addWarnings(owner: Agent, all: RecordWarning[] | undefined): void {
    const warnings = filterUndismissed(settings[owner.identity.name], all);
    const kind = getWarningsTone(warnings) === "bad" ? "exposed" : "warning";
    const action = <DismissWarningsButton owner={owner} warnings={warnings} />;
    if (warnings.length > 0) items.push({ kind, text: formatWarnings(warnings), action });
  }

  for (const { agent, status, failed } of statuses) {
    const { name } = agent.identity;
    const action = actionLink(paths.agent(name), "Open");
    if (failed) items.push({ kind: "unchecked", text: `${name} could not be checked.`, action });
    if (status && !rotating.includes(name)) items.push(...statusItems(keyring, agent, status));
    addWarnings(agent, status?.warnings);
  }
  for (const { name } of unopened) {
    const text = `${name} no longer points to your wallet. Open it here to repair it.`;
    items.push({ kind: "broken", text, action: actionLink(paths.agents, "Open") });
  }
  for (const { biome, owner, audit } of audits) {
    addWarnings(owner, audit?.warnings);
    const action = <BiomeChangeButton biome={biome}>Seal it again</BiomeChangeButton>;
    if (audit?.animusNeedsResealing && biome.current && !biome.overwrittenChange)
      items.push({ kind: "broken", text: describeStaleAnimus(biome.name), action });
  }
  return { items, loading: statuses.some(({ status, failed }) => !status && !failed) };
}
