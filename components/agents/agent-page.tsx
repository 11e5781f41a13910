import { Inbox } from "lucide-react";
import { useRouter } from "next/navigation";
import { useStore } from "zustand";
import { RecordWarningsNotice } from "@/components/records/warnings";
import { setActingAs } from "@/components/session/acting-as";
import { useChainQuery } from "@/components/session/hooks/use-chain-query";
import { useAgent, useSession } from "@/components/session/unlocked-session";
import { Avatar } from "@/components/ui/avatar";
import { Button } from "@/components/ui/button";
import { NotFound } from "@/components/ui/fallbacks";
import { lazyWithSkeleton } from "@/components/ui/lazy";
import { PageBody, PageHeader, PageTabs } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { paths, useNameParam } from "@/components/ui/routing/paths";
import type { Agent } from "@/lib/client/agent";
import { readAnimaVersions } from "@/lib/client/instructions/versions";
import { animaTarget } from "@/lib/client/record-queue/publish-instructions";
import { usePauseControls } from "./pause";
import { useAgentStatus } from "./use-agent-status";

const InstructionsEditor = lazyWithSkeleton(
  async () => (await import("@/components/records/instructions/instructions-editor")).InstructionsEditor,
);
const EndpointTab = lazyWithSkeleton(async () => (await import("./endpoint/endpoint-tab")).EndpointTab);
const KeysTab = lazyWithSkeleton(async () => (await import("./keys-tab")).KeysTab);
const OverviewTab = lazyWithSkeleton(async () => (await import("./overview/overview-tab")).OverviewTab);
const RetiredAgentPage = lazyWithSkeleton(
  async () => (await import("./retire/retired-agent-page")).RetiredAgentPage,
);
const PolicyTab = lazyWithSkeleton(async () => (await import("./policy-tab")).PolicyTab);
const RecordsTab = lazyWithSkeleton(async () => (await import("./records-tab")).RecordsTab);

const TABS = [
  ["overview", "Overview", OverviewTab],
  ["anima", "Anima", AnimaTab],
  ["policy", "Policy", PolicyTab],
  ["a2a", "A2A", EndpointTab],
  ["records", "Records", RecordsTab],
  ["keys", "Keys", KeysTab],
] as const;

export function AgentPage() {
  const name = useNameParam("name");
  const agent = useAgent(name);
  const retired = useStore(useSession().agentListState, (list) =>
    list.retired.find((each) => each.name === name),
  );
  if (agent) return <AgentScreen key={name} agent={agent} />;
  if (retired) return <RetiredAgentPage identity={retired} />;
  return <NotFound reason={`${name ?? "That"} is not one of the agents that are unlocked here.`} />;
}

function AgentScreen({ agent }: { agent: Agent }) {
  const { name } = agent.identity;
  const router = useRouter();
  const pause = usePauseControls(name);

  function openInbox(): void {
    setActingAs(name);
    router.push(paths.inbox);
  }

  const tabs = TABS.map(([id, label, Tab]) => ({
    id,
    label,
    content: (
      <PageBody narrow>
        <Tab agent={agent} />
      </PageBody>
    ),
  }));
  return (
    <>
      <PageHeader title={name} icon={<Avatar name={name} />}>
        {pause.button}
        <Button icon={Inbox} onClick={openInbox}>
          <span className="max-sm:sr-only">Its inbox</span>
        </Button>
      </PageHeader>
      {pause.notice}
      <AnimaWarnings agent={agent} />
      <PageTabs tabs={tabs} />
    </>
  );
}

function AnimaWarnings({ agent }: { agent: Agent }) {
  return (
    <RecordWarningsNotice owner={agent} warnings={useAgentStatus(agent).data?.warnings} className="m-2" />
  );
}

function AnimaTab({ agent }: { agent: Agent }) {
  const { identity } = agent;
  const query = useChainQuery({
    key: ["anima", identity.name, identity.keys.publicKey],
    read: (reader) => readAnimaVersions(reader, identity),
    isIncomplete: (versions) => versions.at(-1)?.state === "pending",
  });
  return (
    <QueryView query={query} what="the Anima">
      {(versions) => (
        <InstructionsEditor
          target={animaTarget(agent)}
          versions={versions}
          description="This agent’s private instructions. Only its own keys can open them."
        />
      )}
    </QueryView>
  );
}
