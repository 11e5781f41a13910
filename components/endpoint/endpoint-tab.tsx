import { CircleCheck } from "lucide-react";
import Link from "next/link";
import { useRecordsJob } from "@/components/agents/use-records-job";
import { JobView } from "@/components/chain/job";
import { Loaded } from "@/components/chain/loaded";
import { useChain } from "@/components/chain/use-chain";
import { RunnerBadge } from "@/components/runner/runner-section";
import { Section } from "@/components/shell/page";
import { paths } from "@/components/shell/paths";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { CopyButton, Snippet } from "@/components/ui/copy";
import { Fact, Facts } from "@/components/ui/facts";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { Switch } from "@/components/ui/switch";
import { useAction } from "@/components/ui/use-action";
import type { Callers, EndpointView } from "@/lib/a2a/model/endpoint";
import type { Agent } from "@/lib/client/agent";
import { readRecord } from "@/lib/network/ens-records";
import { RECORD } from "@/lib/protocol/records";
import { CardForm } from "./card-form";
import { curlLine } from "./commands";
import { HomeChannelSection } from "./home-channel";
import { RulesForm } from "./rules-form";
import { Tokens } from "./tokens";
import { useChangeEndpoint, useEndpoint } from "./use-endpoint";

export function EndpointTab({ agent }: { agent: Agent }) {
  const { identity } = agent;
  return (
    <Loaded query={useEndpoint(identity.name)} what="the endpoint">
      {(endpoint) => (
        <>
          <Address agent={agent} endpoint={endpoint} />
          <Tokens identity={identity} endpoint={endpoint} />
          <hr />
          <CardForm identity={identity} settings={endpoint.settings} />
          <hr />
          <RulesForm identity={identity} endpoint={endpoint} />
          <hr />
          <HomeChannelSection identity={identity} />
        </>
      )}
    </Loaded>
  );
}

const WHO_MAY_CALL: Record<Callers, string> = {
  tokens: "Any A2A client with a token can give this agent a task.",
  local: "With no token, only a program on this console’s machine can give this agent a task.",
  nobody: "Nobody can give this agent a task at the moment.",
};

function Address({ agent, endpoint }: { agent: Agent; endpoint: EndpointView }) {
  const { name } = agent.identity;
  const { url, settings, callers, runnerOnline } = endpoint;
  const change = useAction(useChangeEndpoint(name).mutateAsync);
  const { job, write } = useRecordsJob(agent);
  const published = useChain({
    key: ["a2a-record", name],
    read: async ({ ledger }) => (await readRecord(ledger, name, RECORD.a2aEndpoint)) ?? "",
  }).data;
  return (
    <Section
      title="Endpoint"
      about={
        settings.enabled ? WHO_MAY_CALL[callers] : "Turn it on, and A2A clients can give this agent tasks."
      }
      action={
        <Switch
          label="A2A endpoint"
          checked={settings.enabled}
          onChange={(enabled) => change.run({ enabled })}
        />
      }
    >
      <ErrorNotice error={change.error} />
      {settings.enabled && (
        <>
          <Facts>
            <Fact name="Address">
              <span className="mr-1 font-mono text-xs">{url}</span>
              <CopyButton text={url} what="address" />
            </Fact>
            <Fact name="In ENS">
              {published === url ? (
                <Badge tone="good" icon={CircleCheck}>
                  Published
                </Badge>
              ) : (
                <span className="flex flex-wrap items-center gap-x-3 gap-y-1">
                  <span className="text-muted">{published ? `Points to ${published}` : "Not published"}</span>
                  <Button
                    size="small"
                    title={`Sets the ${RECORD.a2aEndpoint} record`}
                    disabled={job.busy}
                    onClick={() => write({ [RECORD.a2aEndpoint]: url })}
                  >
                    Publish the address
                  </Button>
                </span>
              )}
            </Fact>
            <Fact name="Runner">
              <span className="flex flex-wrap items-center gap-x-3 gap-y-1">
                <RunnerBadge online={runnerOnline} />
                <Link
                  href={paths.tasksOf(name)}
                  prefetch={false}
                  className="rounded text-accent-ink hover:underline"
                >
                  {runnerOnline ? "See its tasks" : "Answer its tasks by hand"}
                </Link>
              </span>
            </Fact>
          </Facts>
          <JobView job={job} />
          {callers === "nobody" ? (
            <Notice
              tone="warn"
              action={
                <Button size="small" onClick={() => change.run({ localCallers: true })}>
                  Let local callers in
                </Button>
              }
            >
              Its last token was revoked, so it is closed. Create a token, or let programs on this console’s
              machine call it with none.
            </Notice>
          ) : (
            <Snippet what="curl line" text={curlLine(url, callers === "tokens" ? {} : undefined)} />
          )}
        </>
      )}
    </Section>
  );
}
