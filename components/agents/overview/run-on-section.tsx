import { useState } from "react";
import { useAgentSummaries } from "@/components/session/hooks/use-agent-summaries";
import {
  type AgentPlacement,
  findPlacement,
  type MachineView,
  useMachines,
  useReloadMachines,
} from "@/components/session/machines/use-machines";
import { useSession } from "@/components/session/unlocked-session";
import { ActionButton } from "@/components/ui/action-button";
import { ButtonLink } from "@/components/ui/button";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { Section } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { paths } from "@/components/ui/routing/paths";
import type { Agent } from "@/lib/client/agent";
import type { RunOn } from "@/lib/client/records/writes";
import { sameJson } from "@/lib/protocol/canonical-json";
import { describeRunOn, RunOnField } from "../runner/run-on-field";
import { RunnerBadge } from "../runner/runner-section";

/** Says whether the agent answers and where it runs, and moves it. */
export function RunOnSection({ agent }: { agent: Agent }) {
  const { name, privateKey } = agent.identity;
  const summary = useAgentSummaries().data?.find((each) => each.agent === name);
  const machines = useMachines();
  const placement = findPlacement(machines.data, name);
  const description = !privateKey
    ? "Your wallet signs for it, so only you answer its messages."
    : placement
      ? `Its back end is ${describeRunOn(machines.data ?? [], placement.runOn)}${placement.fromFile ? ", as that machine’s fleet.yaml says" : ""}.`
      : summary?.runnerOnline
        ? "A runner that was started with its key file answers for it."
        : "Nothing answers for it, so its messages and tasks wait for you.";
  return (
    <Section
      title="State"
      description={machines.data && description}
      action={summary && <RunnerBadge online={summary.runnerOnline} paused={summary.paused} />}
    >
      {privateKey && (
        <QueryView query={machines} what="your machines">
          {(views) => <RunOnForm {...{ agent, views, placement }} />}
        </QueryView>
      )}
    </Section>
  );
}

type FormProps = { agent: Agent; views: MachineView[]; placement: AgentPlacement | undefined };

function RunOnForm({ agent: { identity }, views, placement }: FormProps) {
  const { machines } = useSession();
  const reload = useReloadMachines();
  const [chosen, setChosen] = useState<RunOn | null>();
  const current = placement?.runOn ?? null;
  const value = chosen === undefined ? current : chosen;
  const apply = useAction(async () => {
    await machines.assign([identity.name], value ?? undefined);
    await reload();
    setChosen(undefined);
  });
  if (views.length === 0) {
    const pair = (
      <ButtonLink href={paths.machines} size="small">
        Pair a machine
      </ButtonLink>
    );
    return (
      <Notice action={pair}>Pair a machine once, and you can put a model behind any agent from here.</Notice>
    );
  }
  if (placement?.fromFile) return null;
  const hasOldKey =
    placement && placement.view.machine.agents[identity.name]?.publicKey !== identity.keys.publicKey;
  const problem = hasOldKey
    ? "The machine has an earlier key. Apply gives it the current one."
    : placement && describeProblem(placement, identity.name);
  return (
    <>
      <div className="flex items-end gap-2">
        <div className="min-w-0 flex-1">
          <RunOnField {...{ views, value }} onChange={setChosen} />
        </div>
        <ActionButton
          action={apply}
          variant="primary"
          size="large"
          className="mb-1.5"
          disabled={sameJson(value, current) && !hasOldKey}
        >
          Apply
        </ActionButton>
      </div>
      {problem && <Notice tone="warn">{problem}</Notice>}
      <ErrorNotice error={apply.error} />
    </>
  );
}

function describeProblem(
  { view: { machine, report, online }, runOn }: AgentPlacement,
  name: string,
): string | undefined {
  if (!online) return `${machine.name} is not connected. The agent starts once “up” runs there again.`;
  if (!report?.backends.includes(runOn.backend))
    return `${machine.name} no longer offers ${runOn.backend}. Choose another back end.`;
  const isFailing = report.agents.some((agent) => agent.name === name && !agent.running);
  return isFailing ? `It is not running on ${machine.name}. The terminal there says why.` : undefined;
}
