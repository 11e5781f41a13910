import { RecordJobView, useRecordJob } from "@/components/records/record-job";
import { useAgentApiQuery, useRouteMutation } from "@/components/session/hooks/use-console";
import { StatusBadge } from "@/components/ui/badge";
import { AppLink, Button } from "@/components/ui/button";
import { formatCurlCommand } from "@/components/ui/cli-snippets";
import { CopyableSnippet, CopyButton } from "@/components/ui/copy";
import { DetailItem, DetailList } from "@/components/ui/detail-list";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { Section } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { paths } from "@/components/ui/routing/paths";
import { Switch } from "@/components/ui/switch";
import type { AllowedCallers, EndpointView } from "@/lib/a2a/endpoint";
import { type EndpointEdits, endpointApi } from "@/lib/api/endpoint";
import type { Agent } from "@/lib/client/agent";
import { RECORD_KEY } from "@/lib/protocol/records";
import { RunnerBadge } from "../runner/runner-section";
import { useTextRecord } from "../use-agent-status";
import { AgentCardForm } from "./agent-card-form";
import { EndpointRulesForm } from "./endpoint-rules-form";
import { HomeChannelSection } from "./home-channel-section";
import { TokensSection } from "./tokens-section";

export function EndpointTab({ agent }: { agent: Agent }) {
  const { identity } = agent;
  return (
    <QueryView query={useAgentApiQuery(endpointApi.read, { name: identity.name }, 5000)} what="the endpoint">
      {(endpoint) => (
        <>
          <EndpointSection agent={agent} endpoint={endpoint} />
          <TokensSection identity={identity} endpoint={endpoint} />
          <hr />
          <AgentCardForm identity={identity} settings={endpoint.settings} />
          <hr />
          <EndpointRulesForm identity={identity} endpoint={endpoint} />
          <hr />
          <HomeChannelSection identity={identity} />
        </>
      )}
    </QueryView>
  );
}

const WHO_MAY_CALL: Record<AllowedCallers, string> = {
  tokens: "Any A2A client with a token can give this agent a task.",
  local: "With no token, only a program on this console’s machine can give this agent a task.",
  nobody: "Nobody can give this agent a task at the moment.",
};

function EndpointSection({ agent, endpoint }: { agent: Agent; endpoint: EndpointView }) {
  const { name } = agent.identity;
  const { url, settings, callers, runnerOnline, paused } = endpoint;
  const { mutateAsync } = useRouteMutation(endpointApi.edit);
  const change = useAction((body: EndpointEdits) => mutateAsync({ name, body }));
  const values = { [RECORD_KEY.a2aEndpoint]: url };
  const job = useRecordJob("records", () => ({ kind: "records", agent: name, values }), {
    owner: agent.identity,
  });
  const published = useTextRecord(name, RECORD_KEY.a2aEndpoint).data;
  const description = settings.enabled
    ? WHO_MAY_CALL[callers]
    : "Turn it on, and A2A clients can give this agent tasks.";
  const curlCommand = formatCurlCommand(url, callers === "tokens" ? {} : undefined);
  const toggle = (
    <Switch label="A2A endpoint" checked={settings.enabled} onChange={(enabled) => change.run({ enabled })} />
  );
  const allowLocal = (
    <Button size="small" onClick={() => change.run({ localCallers: true })}>
      Let local callers in
    </Button>
  );

  return (
    <Section title="Endpoint" description={description} action={toggle}>
      <ErrorNotice error={change.error} />
      {settings.enabled && (
        <>
          <DetailList>
            <DetailItem name="Address">
              <span className="mr-1 font-mono text-xs">{url}</span>
              <CopyButton text={url} what="address" />
            </DetailItem>
            <DetailItem name="In ENS">
              {published === url ? (
                <StatusBadge tone="good">Published</StatusBadge>
              ) : (
                <span className="flex flex-wrap items-center gap-x-3 gap-y-1">
                  <span className="text-muted">{published ? `Points to ${published}` : "Not published"}</span>
                  <Button
                    size="small"
                    title={`Sets the ${RECORD_KEY.a2aEndpoint} record`}
                    disabled={job.busy}
                    onClick={() => job.run()}
                  >
                    Publish the address
                  </Button>
                </span>
              )}
            </DetailItem>
            <DetailItem name="Runner">
              <span className="flex flex-wrap items-center gap-x-3 gap-y-1">
                <RunnerBadge online={runnerOnline} paused={paused} />
                <AppLink href={paths.agentTasks(name)} className="rounded text-accent-ink hover:underline">
                  {runnerOnline ? "See its tasks" : "Answer its tasks by hand"}
                </AppLink>
              </span>
            </DetailItem>
          </DetailList>
          <RecordJobView job={job} />
          {callers === "nobody" ? (
            <Notice tone="warn" action={allowLocal}>
              Its last token was revoked, so it is closed. Create a token, or let programs on this console’s
              machine call it with none.
            </Notice>
          ) : (
            <CopyableSnippet what="curl line" text={curlCommand} />
          )}
        </>
      )}
    </Section>
  );
}
