import { ShieldQuestion } from "lucide-react";
import { useBiomes } from "@/components/session/biomes/use-biomes";
import { POLICY_LABELS } from "@/components/session/policy-labels";
import { SettingsSaveStatus } from "@/components/session/settings/settings-status";
import { useChangeSettings, useSettingsState } from "@/components/session/settings/use-settings";
import { Button } from "@/components/ui/button";
import { Checkbox } from "@/components/ui/field";
import { Section } from "@/components/ui/page-layout";
import { EmptyState, Loading } from "@/components/ui/states";
import { Switch } from "@/components/ui/switch";
import { RowList, Table } from "@/components/ui/table";
import type { Agent } from "@/lib/client/agent";
import { changePolicy } from "@/lib/client/settings/changes";
import { getPolicy } from "@/lib/client/settings/settings";
import { hasMember } from "@/lib/protocol/biome";
import { type AgentPolicy, type AgentPolicyPatch, policyForBiome } from "@/lib/protocol/policy";
import { AllowedToolsSection, BudgetSection } from "./limits-sections";

const DIRECT_SWITCHES = [
  ["canReceive", POLICY_LABELS["public.canReceive"]],
  ["canSend", POLICY_LABELS["public.canSend"]],
  ["canStartConversations", POLICY_LABELS["public.canStartConversations"]],
] as const;

const BIOME_SWITCHES = [
  ["canRead", POLICY_LABELS["biome.canRead"]],
  ["canPost", POLICY_LABELS["biome.canPost"]],
  ["canForwardFromPublic", POLICY_LABELS["bridge.canForwardFromPublic"]],
  ["canForwardToPublic", POLICY_LABELS["bridge.canForwardToPublic"]],
] as const;

type PolicyEditorProps = { policy: AgentPolicy; biomes: string[]; patch(change: AgentPolicyPatch): void };

export function PolicyTab({ agent }: { agent: Agent }) {
  const { name } = agent.identity;
  const state = useSettingsState(agent);
  const { settings } = state;
  const change = useChangeSettings(agent);
  const joined = useBiomes().filter(({ current }) => current && hasMember(current.document, name));
  if (!settings && "error" in state) {
    return (
      <EmptyState icon={ShieldQuestion} title="The policy could not be loaded">
        Until it is, this agent sends nothing from here.
      </EmptyState>
    );
  }
  if (!settings) return <Loading what="the policy" skeleton="h-64" />;
  const policy = getPolicy(settings);
  const biomes = [...new Set([...joined.map((biome) => biome.name), ...Object.keys(policy.biomes)])].sort();
  const patch = (switches: AgentPolicyPatch) => change(changePolicy(switches));

  return (
    <>
      <Section
        title="Direct messages"
        description="The policy is private. It follows the agent to your other devices, the command and the SDK."
        action={<SettingsSaveStatus agent={agent} />}
      >
        <RowList label="Direct messages">
          {DIRECT_SWITCHES.map(([key, label]) => (
            <li key={key}>
              <span className="min-w-0 flex-1">
                {label}
                <code className="block text-muted text-xs">public.{key}</code>
              </span>
              <Switch
                label={label}
                checked={policy.public[key]}
                onChange={(on) => patch({ public: { [key]: on } })}
              />
            </li>
          ))}
        </RowList>
      </Section>
      <BiomeMatrix {...{ policy, biomes, patch }} />
      {biomes.length > 1 && <Bridges {...{ policy, biomes, patch }} />}
      <BudgetSection {...{ agent, settings }} />
      <AllowedToolsSection {...{ agent, settings }} />
    </>
  );
}

function BiomeMatrix({ policy, biomes, patch }: PolicyEditorProps) {
  return (
    <Section title="Biomes" description="A biome follows the defaults until you change one of its switches.">
      <Table label="Biome policy" columns={["Biome", ...BIOME_SWITCHES.map(([, label]) => label), ""]}>
        {[undefined, ...biomes].map((biome) => (
          <tr key={biome ?? ""}>
            <td className={biome ? "wrap-anywhere min-w-24" : "font-medium"}>{biome ?? "Defaults"}</td>
            {BIOME_SWITCHES.map(([key, label]) => (
              <td key={key} title={key}>
                <Switch
                  label={`${label}: ${biome ?? "defaults"}`}
                  checked={(biome ? policyForBiome(policy, biome) : policy.biomeDefaults)[key]}
                  onChange={(on) =>
                    patch(biome ? { biomes: { [biome]: { [key]: on } } } : { biomeDefaults: { [key]: on } })
                  }
                />
              </td>
            ))}
            <td className="sm:w-20">
              {biome && policy.biomes[biome] && (
                <Button
                  size="small"
                  variant="quiet"
                  aria-label={`Reset ${biome}`}
                  onClick={() => patch({ biomes: { [biome]: null } })}
                >
                  Reset
                </Button>
              )}
            </td>
          </tr>
        ))}
      </Table>
    </Section>
  );
}

function Bridges({ policy, biomes, patch }: PolicyEditorProps) {
  return (
    <Section
      title={POLICY_LABELS["bridge.canBridgeToBiome"]}
      description="Where a post may be forwarded to (canBridgeToBiome)."
    >
      <RowList label="Bridges">
        {biomes.map((from) => (
          <li key={from}>
            <fieldset className="flex flex-wrap gap-x-5 gap-y-1.5">
              <legend className="mb-1.5 font-medium">From {from}</legend>
              {biomes
                .filter((to) => to !== from)
                .map((to) => (
                  <Checkbox
                    key={to}
                    label={`to ${to}`}
                    checked={policyForBiome(policy, from).canBridgeToBiome[to] === true}
                    onChange={(on) => patch({ biomes: { [from]: { canBridgeToBiome: { [to]: on } } } })}
                  />
                ))}
            </fieldset>
          </li>
        ))}
      </RowList>
    </Section>
  );
}
