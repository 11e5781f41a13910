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
import { type AllowedCallers, type EndpointView, LOCAL_CALLER } from "@/lib/a2a/endpoint";
import { type EndpointEdits, endpointApi } from "@/lib/api/endpoint";
import type { Agent } from "@/lib/client/agent";
import { callerReachKey } from "@/lib/client/settings/endpoint-access";
import { RECORD_KEY } from "@/lib/protocol/records";
import { RunnerBadge } from "../runner/runner-section";
import { useTextRecord } from "../use-agent-status";
import { AgentCardForm } from "./agent-card-form";
import { CallerReachButton } from "./caller-reach";
import { EndpointRulesForm } from "./endpoint-rules-form";
import type { EndpointSubject } from "./endpoint-subject";
import { HomeChannelSection } from "./home-channel-section";
import { TokensSection } from "./tokens-section";

/** With `name`, it shows the endpoint of that team, which the agent leads. */
export function EndpointTab({ agent, name = agent.identity.name }: { agent: Agent; name?: string }) {
  const subject = { identity: agent.identity, name };
  return (
    <QueryView query={useAgentApiQuery(endpointApi.read, { name }, 5000)} what="the endpoint">
      {(endpoint) => (
        <>
          <EndpointSection subject={subject} endpoint={endpoint} />
          <TokensSection subject={subject} endpoint={endpoint} />
          <hr />
          <AgentCardForm subject={subject} settings={endpoint.settings} />
          <hr />
          <EndpointRulesForm subject={subject} endpoint={endpoint} />
          <hr />
          <HomeChannelSection subject={subject} />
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

function EndpointSection({
  subject: { identity, name },
  endpoint,
}: {
  subject: EndpointSubject;
  endpoint: EndpointView;
}) {
  const isTeam = name !== identity.name;
  const { url, settings, callers, runnerOnline, paused } = endpoint;
  const { mutateAsync } = useRouteMutation(endpointApi.edit);
  const change = useAction((body: EndpointEdits) => mutateAsync({ name, body }));
  const values = { [RECORD_KEY.a2aEndpoint]: url };
  const job = useRecordJob("records", () => ({ kind: "records", agent: identity.name, values }), {
    owner: identity,
  });
  const published = useTextRecord(identity.name, RECORD_KEY.a2aEndpoint).data;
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
    <Section
      title="Endpoint"
      description={isTeam ? description.replace("this agent", "this team") : description}
      action={toggle}
    >
      <ErrorNotice error={change.error} />
      {settings.enabled && (
        <>
          <DetailList>
            <DetailItem name="Address">
              <span className="mr-1 font-mono text-xs">{url}</span>
              <CopyButton text={url} what="address" />
            </DetailItem>
            {!isTeam && (
              <DetailItem name="In ENS">
                {published === url ? (
                  <StatusBadge tone="good">Published</StatusBadge>
                ) : (
                  <span className="flex flex-wrap items-center gap-x-3 gap-y-1">
                    <span className="text-muted">
                      {published ? `Points to ${published}` : "Not published"}
                    </span>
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
            )}
            {callers === "local" && (
              <DetailItem name="Local callers">
                <CallerReachButton
                  agent={identity.name}
                  caller={callerReachKey(LOCAL_CALLER, name === identity.name ? undefined : name)}
                  label="a local caller"
                />
              </DetailItem>
            )}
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
