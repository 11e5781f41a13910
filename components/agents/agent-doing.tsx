import { StateBadge } from "@/components/activity/state-badge";
import { useCurrentActivity } from "@/components/activity/use-turns";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { StatusBadge } from "@/components/ui/badge";
import { AppLink } from "@/components/ui/button";
import { paths } from "@/components/ui/routing/paths";
import { findSpentLimit } from "@/lib/client/activity/usage";

const MOST_TELLING_FIRST = ["needs-approval", "working", "queued"];

/** One line on what an agent is doing now. */
export function AgentDoing({ name, isOnline }: { name: string; isOnline: boolean }) {
  const { turns = [], usage = {} } = useCurrentActivity().data ?? {};
  const budget = useAllSettings()[name]?.budget;
  const open = MOST_TELLING_FIRST.flatMap((state) =>
    turns.filter((turn) => turn.agent === name && turn.state === state),
  );
  const [turn] = open;
  if ((!turn || turn.state === "queued") && findSpentLimit(budget, usage[name] ?? []))
    return <StatusBadge tone="warn">Budget spent</StatusBadge>;
  if (!turn) return isOnline && <span className="text-muted">Idle</span>;
  return (
    <AppLink
      href={paths.turn(turn.id)}
      title={turn.question}
      className="flex max-w-60 items-center gap-2 rounded hover:underline"
    >
      <StateBadge state={turn.state} />
      <bdi className="truncate text-[13px]">{turn.question}</bdi>
      {open.length > 1 && <span className="text-muted text-xs">+{open.length - 1}</span>}
    </AppLink>
  );
}
