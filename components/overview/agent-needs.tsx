import { CircleAlert, Fuel, RefreshCw, TriangleAlert } from "lucide-react";
import { useStore } from "zustand";
import { describeRecords, RepairAgentButton } from "@/components/agents/repair";
import { useFleet, useUnopenedAgents } from "@/components/agents/use-health";
import { describeAnimusBehind, RepairButton } from "@/components/biomes/repairs";
import { useAudits, useBiomes } from "@/components/biomes/use-biomes";
import { DismissButton, textOfWarnings, toneOfWarnings, undismissed } from "@/components/chain/warnings";
import { useDesk } from "@/components/keys/desk";
import { useAllSettings } from "@/components/keys/use-settings";
import { paths } from "@/components/shell/paths";
import type { Agent } from "@/lib/client/agent";
import type { AgentStatus } from "@/lib/client/fleet/status";
import { type Keyring, onRetiredSeed } from "@/lib/client/keys/keyring";
import type { RecordWarning } from "@/lib/client/records/warning";
import { link, type Need, need } from "./need";

type Needs = (Need | false | undefined)[];

function agentNeeds(keyring: Keyring, agent: Agent, status: AgentStatus): Needs {
  const { name } = agent.identity;
  const keys = paths.agent(name, "keys");
  const wrong = describeRecords(name, status);
  const lowOnGas =
    status.lowOnGas &&
    !status.unfinished &&
    need("warn", Fuel, `${name} is low on gas.`, link(keys, "Top up"));
  if (wrong) {
    const action =
      status.state === "broken" ? (
        <RepairAgentButton agent={agent} repair={status.repair} />
      ) : (
        link(keys, "Open")
      );
    return [need("bad", CircleAlert, wrong, action), status.isCurrent && lowOnGas];
  }
  if (status.state !== "sound") return [];
  return [
    status.unfinished &&
      need("warn", RefreshCw, `The rotation of ${name} is unfinished.`, link(keys, "Finish")),
    onRetiredSeed(keyring, agent.identity) &&
      need("bad", RefreshCw, `${name} still has keys that you meant to replace.`, link(keys, "Rotate")),
    lowOnGas,
  ];
}

/** Problems with the user's agents, and with the biomes that those agents own. */
export function useAgentNeeds(): { needs: Needs; loading: boolean } {
  const { keyring, records } = useDesk();
  const fleet = useFleet();
  const audits = useAudits(useBiomes());
  const settings = useAllSettings();
  const unopened = useUnopenedAgents().filter(({ pointsAway }) => pointsAway);
  // Agents with a rotation in the queue are skipped, because the job tray shows its progress.
  const changing = useStore(records.state, ({ jobs }) => jobs).flatMap(({ write }) =>
    write.kind === "keys" && write.purpose !== "repair" ? write.agents : [],
  );

  function warningNeed(owner: Agent, all: RecordWarning[] | undefined): Need | false {
    const warnings = undismissed(settings[owner.identity.name], all);
    const action = <DismissButton owner={owner} warnings={warnings} />;
    return (
      warnings.length > 0 && need(toneOfWarnings(warnings), TriangleAlert, textOfWarnings(warnings), action)
    );
  }

  const needs = [
    ...fleet.flatMap(({ agent, status, failed }): Needs => {
      const { name } = agent.identity;
      return [
        failed && need("warn", CircleAlert, `${name} could not be checked.`, link(paths.agent(name), "Open")),
        ...(status && !changing.includes(name) ? agentNeeds(keyring, agent, status) : []),
        warningNeed(agent, status?.warnings),
      ];
    }),
    ...unopened.map(({ name }) =>
      need(
        "bad",
        CircleAlert,
        `${name} no longer points to your wallet. Open it here to repair it.`,
        link(paths.agents, "Open"),
      ),
    ),
    ...audits.flatMap(
      ({ biome, owner, audit }): Needs => [
        warningNeed(owner, audit?.warnings),
        audit?.animusNeedsResealing &&
          biome.current &&
          !biome.overwritten &&
          need(
            "bad",
            CircleAlert,
            describeAnimusBehind(biome.name),
            <RepairButton biome={biome} change={{}}>
              Seal it again
            </RepairButton>,
          ),
      ],
    ),
  ];
  return { needs, loading: fleet.some(({ status, failed }) => !status && !failed) };
}
