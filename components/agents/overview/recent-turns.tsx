import { rowPath, SourceIcon } from "@/components/activity/list/activity-table";
import { StateBadge } from "@/components/activity/state-badge";
import { useFeedPages } from "@/components/activity/use-tasks";
import { AppLink, ButtonLink } from "@/components/ui/button";
import { ErrorNotice } from "@/components/ui/notice";
import { Section } from "@/components/ui/page-layout";
import { paths } from "@/components/ui/routing/paths";
import { RowList } from "@/components/ui/table";
import { RelativeTime } from "@/components/ui/time";

const MAX_SHOWN = 6;

/** The agent's latest turns and A2A tasks. */
export function RecentTurns({ name }: { name: string }) {
  const { data, error, isPending } = useFeedPages({ agents: [name] });
  const rows = data?.filter(({ peer }) => !peer).slice(0, MAX_SHOWN) ?? [];
  return (
    <Section
      title="Recent turns"
      action={rows.length > 0 && <ButtonLink href={paths.agentActivity(name)}>All activity</ButtonLink>}
    >
      {!data && <ErrorNotice error={error} />}
      <RowList label="Recent turns">
        {rows.map((row) => (
          <li key={row.id} className="relative hover:bg-panel">
            <SourceIcon source={row.source} />
            <span className="min-w-0 flex-1 basis-32">
              <AppLink
                href={rowPath(row)}
                dir="auto"
                className="block truncate rounded after:absolute after:inset-0"
              >
                {row.title || "Empty message"}
              </AppLink>
              <span className="block truncate text-muted text-xs">
                {row.from} · <RelativeTime seconds={row.startedAt / 1000} />
              </span>
            </span>
            <StateBadge state={row.state} />
          </li>
        ))}
        {rows.length === 0 && (
          <li className="text-muted">{isPending ? "Loading…" : "It has had no turns yet."}</li>
        )}
      </RowList>
    </Section>
  );
}
