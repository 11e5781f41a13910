import { CircleAlert, Fuel, RefreshCw } from "lucide-react";
import { useFleet } from "@/components/agents/use-health";
import { useDesk } from "@/components/keys/desk";
import { paths } from "@/components/shell/paths";
import type { Identity } from "@/lib/client/agent";
import type { AgentHealth } from "@/lib/client/fleet/health";
import { type Keyring, onRetiredSeed } from "@/lib/client/keys/keyring";
import { link, type Need, need } from "./need";

function agentNeeds(
  keyring: Keyring,
  identity: Identity,
  health: AgentHealth | undefined,
  failed: boolean,
): (Need | false | undefined)[] {
  const { name } = identity;
  const keys = paths.agent(name, "keys");
  return [
    failed && need("warn", CircleAlert, `${name} could not be checked.`, link(paths.agent(name), "Open")),
    health?.records.some(({ ok }) => !ok) &&
      need(
        "bad",
        CircleAlert,
        `${name} ${health.moved ? "points to another account" : "has wrong records"}.`,
        link(paths.agent(name), "Repair"),
      ),
    health?.rotationUnfinished &&
      need("warn", RefreshCw, `The rotation of ${name} is unfinished.`, link(keys, "Finish")),
    onRetiredSeed(keyring, identity) &&
      need("bad", RefreshCw, `${name} still has keys that you meant to replace.`, link(keys, "Rotate")),
    health?.lowOnGas &&
      !health.rotationUnfinished &&
      need("warn", Fuel, `${name} is low on gas.`, link(keys, "Top up")),
  ];
}

export function useAgentNeeds(): { needs: (Need | false | undefined)[]; loading: boolean } {
  const { keyring } = useDesk();
  const fleet = useFleet();
  return {
    needs: fleet.flatMap(({ agent, health, failed }) => agentNeeds(keyring, agent.identity, health, failed)),
    loading: fleet.some(({ health, failed }) => !health && !failed),
  };
}
