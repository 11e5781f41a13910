import { ListChecks } from "lucide-react";
import { useAgentSummaries } from "@/components/session/hooks/use-agent-summaries";
import { useSession } from "@/components/session/unlocked-session";
import { ButtonLink } from "@/components/ui/button";
import { formatCurlCommand } from "@/components/ui/cli-snippets";
import { CopyableSnippet } from "@/components/ui/copy";
import { PageBody, PageHeader } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { useCurrentUrl } from "@/components/ui/routing/current-url";
import { paths } from "@/components/ui/routing/paths";
import { EmptyState } from "@/components/ui/states";
import { endpointPath } from "@/lib/a2a/endpoint";
import { TURN_SOURCES } from "@/lib/client/activity/turn";
import { hostedDemoAgents } from "@/lib/network/config";
import { ActivityFeed } from "./activity-feed";
import { TaskMonitor } from "./task-monitor";

/** Tasks is this list with one source. The console can read tasks, so that adds counts, charts and a full search. */
export function ActivityPage() {
  const { pathname, searchParams } = useCurrentUrl();
  const source =
    pathname === paths.tasks ? "task" : TURN_SOURCES.find((each) => each === searchParams.get("source"));
  return source === "task" ? <Tasks /> : <ActivityFeed source={source} />;
}

function Tasks() {
  const summaries = useAgentSummaries({ live: true });
  if (summaries.data?.some(({ callers, peers }) => callers.length + peers.length > 0))
    return <TaskMonitor summaries={summaries.data} />;
  return (
    <>
      <PageHeader title="Tasks" />
      {summaries.data ? (
        <NoTasks />
      ) : (
        <PageBody>
          <QueryView query={summaries} what="the tasks" />
        </PageBody>
      )}
    </>
  );
}

function NoTasks() {
  const { url, descriptor, keyring } = useSession();
  const [demo] = hostedDemoAgents(descriptor);
  const action = (
    <>
      {demo && <CopyableSnippet what="command" text={formatCurlCommand(url + endpointPath(demo))} />}
      <ButtonLink href={paths.agent(keyring.identities[0]?.name ?? "", "a2a")} variant="primary">
        Set up an endpoint
      </ButtonLink>
    </>
  );
  return (
    <EmptyState icon={ListChecks} title="No tasks yet" action={action}>
      Any A2A client can give your agents work, and it shows here as it happens.
      {demo && ` To try it, run this line, which asks ${demo}.`}
    </EmptyState>
  );
}
