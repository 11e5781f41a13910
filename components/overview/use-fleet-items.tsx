import { useCurrentActivity } from "@/components/activity/use-turns";
import { useAgentSummaries } from "@/components/session/hooks/use-agent-summaries";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { useSession } from "@/components/session/unlocked-session";
import { Button, ignoreRepeatClicks } from "@/components/ui/button";
import { formatCount, formatNameList } from "@/components/ui/name";
import { paths } from "@/components/ui/routing/paths";
import { findSpentLimit, hourOf, sumUsage } from "@/lib/client/activity/usage";
import { setSettingsField } from "@/lib/client/settings/changes";
import { type AttentionItem, actionLink } from "./attention-item";

type DismissProps = {
  kind: "failure" | "offline" /** The time of each agent's event. */;
  events: [agent: string, at: number][];
};

/** Hides a row on every device, until the same happens again. */
function DismissButton({ kind, events }: DismissProps) {
  const { agents, settings } = useSession();
  function dismiss(): void {
    for (const [name, at] of events) {
      const agent = agents.find(({ identity }) => identity.name === name);
      if (agent) void settings.change(agent, setSettingsField(["dismissed", kind], at));
    }
  }
  return (
    <Button size="small" variant="quiet" onClick={ignoreRepeatClicks(dismiss)}>
      Dismiss
    </Button>
  );
}

/** Failed turns, spent budgets and runners that have gone offline. */
export function useFleetItems(): { items: AttentionItem[]; loading: boolean } {
  const settings = useAllSettings();
  const current = useCurrentActivity();
  const isNew = (agent: string, kind: DismissProps["kind"], at: number) =>
    at > (settings[agent]?.dismissed?.[kind] ?? 0);
  const items: AttentionItem[] = [];
  if (current.error)
    items.push({
      kind: "unchecked",
      text: "What your agents are doing could not be loaded.",
      action: actionLink(paths.activity, "Open"),
    });

  for (const [agent, usages] of Object.entries(current.data?.usage ?? {})) {
    const { failed } = sumUsage(usages, hourOf(Date.now()) - 23);
    const [last] = usages.flatMap(({ lastFailure }) => lastFailure ?? []).sort((a, b) => b.at - a.at);
    if (failed > 0 && last && isNew(agent, "failure", last.at)) {
      const text = `${formatCount(failed, "turn")} of ${agent} failed in the last day. ${failed > 1 && last.error ? "The last: " : ""}${last.error ?? ""}`;
      const link = actionLink(
        failed > 1 ? paths.agentActivity(agent, "failed") : paths.turn(last.id),
        "Open",
      );
      items.push({
        kind: "failed",
        text,
        action: (
          <>
            <DismissButton kind="failure" events={[[agent, last.at]]} />
            {link}
          </>
        ),
      });
    }
    const limit = findSpentLimit(settings[agent]?.budget, usages);
    const text = `${agent} has used its ${limit} for today, so its new turns wait.`;
    if (limit)
      items.push({
        kind: "budget",
        text,
        action: actionLink(paths.agent(agent, "policy"), "Raise the budget"),
      });
  }

  const offline = (useAgentSummaries().data ?? []).flatMap(
    ({ agent, offlineSince: at }): DismissProps["events"] =>
      at && settings[agent] && isNew(agent, "offline", at) ? [[agent, at]] : [],
  );
  const names = offline.map(([agent]) => agent);
  if (names[0]) {
    const text =
      names.length > 1
        ? `The runners of ${formatNameList(names)} are offline.`
        : `The runner of ${names[0]} is offline.`;
    const link = actionLink(names.length > 1 ? paths.agents : paths.agent(names[0]), "Open");
    items.push({
      kind: "offline",
      text,
      action: (
        <>
          <DismissButton kind="offline" events={offline} />
          {link}
        </>
      ),
    });
  }
  return { items, loading: current.isLoading };
}
