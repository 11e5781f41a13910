import { CircleAlert, Fuel, RefreshCw, TriangleAlert } from "lucide-react";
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
import { type AttentionItem, actionLink, attentionItem } from "./attention-item";

type MaybeItems = (AttentionItem | false | undefined)[];

function agentAttentionItems(keyring: Keyring, agent: Agent, status: AgentStatus): MaybeItems {
  const { name } = agent.identity;
  const keysPath = paths.agent(name, "keys");
  const problem = describeRecordsProblem(name, status);
  const lowOnGas =
    status.lowOnGas &&
    !status.unfinished &&
    attentionItem("warn", Fuel, `${name} is low on gas.`, actionLink(keysPath, "Top up"));
  if (problem) {
    const action =
      status.state === "broken" ? (
        <RepairAgentButton agent={agent} repair={status.repair} />
      ) : (
        actionLink(keysPath, "Open")
      );
    return [attentionItem("bad", CircleAlert, problem, action), status.isCurrent && lowOnGas];
  }
  if (status.state !== "sound") return [];
  return [
    status.unfinished &&
      attentionItem(
        "warn",
        RefreshCw,
        `The rotation of ${name} is unfinished.`,
        actionLink(keysPath, "Finish"),
      ),
    isOnRetiredSeed(keyring, agent.identity) &&
      attentionItem(
        "bad",
        RefreshCw,
        `${name} still has keys that you meant to replace.`,
        actionLink(keysPath, "Rotate"),
      ),
    lowOnGas,
  ];
}

/** Problems with the user's agents, and with the biomes that those agents own. */
export function useAgentAttentionItems(): { items: MaybeItems; loading: boolean } {
  const { keyring, records } = useSession();
  const statuses = useAgentStatuses();
  const audits = useBiomeAudits(useBiomes());
  const settings = useAllSettings();
  const unopened = useUnopenedAgents().filter(({ pointsAway }) => pointsAway);
  // Agents with a rotation in the queue are skipped, because the job tray shows its progress.
  const rotating = useStore(records.state, ({ jobs }) => jobs).flatMap(({ write }) =>
    write.kind === "keys" && write.purpose !== "repair" ? write.agents : [],
  );

  function warningItem(owner: Agent, all: RecordWarning[] | undefined): AttentionItem | false {
    const warnings = filterUndismissed(settings[owner.identity.name], all);
    const action = <DismissWarningsButton owner={owner} warnings={warnings} />;
    return (
      warnings.length > 0 &&
      attentionItem(getWarningsTone(warnings), TriangleAlert, formatWarnings(warnings), action)
    );
  }

  const items = [
    ...statuses.flatMap(({ agent, status, failed }): MaybeItems => {
      const { name } = agent.identity;
      return [
        failed &&
          attentionItem(
            "warn",
            CircleAlert,
            `${name} could not be checked.`,
            actionLink(paths.agent(name), "Open"),
          ),
        ...(status && !rotating.includes(name) ? agentAttentionItems(keyring, agent, status) : []),
        warningItem(agent, status?.warnings),
      ];
    }),
    ...unopened.map(({ name }) =>
      attentionItem(
        "bad",
        CircleAlert,
        `${name} no longer points to your wallet. Open it here to repair it.`,
        actionLink(paths.agents, "Open"),
      ),
    ),
    ...audits.flatMap(
      ({ biome, owner, audit }): MaybeItems => [
        warningItem(owner, audit?.warnings),
        audit?.animusNeedsResealing &&
          biome.current &&
          !biome.overwrittenChange &&
          attentionItem(
            "bad",
            CircleAlert,
            describeStaleAnimus(biome.name),
            <BiomeChangeButton biome={biome} change={{}}>
              Seal it again
            </BiomeChangeButton>,
          ),
      ],
    ),
  ];
  return { items, loading: statuses.some(({ status, failed }) => !status && !failed) };
}
