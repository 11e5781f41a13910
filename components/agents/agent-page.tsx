"use client";

import { Inbox } from "lucide-react";
import { useRouter } from "next/navigation";
import { QueryView } from "@/components/chain/loaded";
import { useChainQuery } from "@/components/chain/use-chain";
import { RecordWarningsNotice } from "@/components/chain/warnings";
import { useAgent } from "@/components/keys/desk";
import { setActingAs } from "@/components/shell/acting-as";
import { NotFound } from "@/components/shell/fallbacks";
import { PageBody, PageHeader, PageTabs } from "@/components/shell/page";
import { paths, useNameParam } from "@/components/shell/paths";
import { Avatar } from "@/components/ui/avatar";
import { Button } from "@/components/ui/button";
import { lazyWithSkeleton } from "@/components/ui/on-demand";
import type { Agent } from "@/lib/client/agent";
import { animaTarget } from "@/lib/client/texts/publish";
import { readAnimaVersions } from "@/lib/client/texts/versions";
import { useAgentStatus } from "./use-health";

const TextEditor = lazyWithSkeleton(
  async () => (await import("@/components/editor/text-editor")).InstructionsEditor,
);
const EndpointTab = lazyWithSkeleton(
  async () => (await import("@/components/endpoint/endpoint-tab")).EndpointTab,
);
const KeysTab = lazyWithSkeleton(async () => (await import("./keys-tab")).KeysTab);
const PolicyTab = lazyWithSkeleton(async () => (await import("./policy-tab")).PolicyTab);
const RecordsTab = lazyWithSkeleton(async () => (await import("./records-tab")).RecordsTab);

const TABS = [
  ["records", "Records", RecordsTab],
  ["anima", "Anima", AnimaTab],
  ["policy", "Policy", PolicyTab],
  ["a2a", "A2A", EndpointTab],
  ["keys", "Keys", KeysTab],
] as const;

export function AgentPage() {
  const name = useNameParam("name");
  const agent = useAgent(name);
  const router = useRouter();
  if (!name || !agent)
    return <NotFound reason={`${name ?? "That"} is not one of the agents that are unlocked here.`} />;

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
        <Button icon={Inbox} onClick={openInbox}>
          Its inbox
        </Button>
      </PageHeader>
      <AnimaWarnings agent={agent} />
      <PageTabs key={name} tabs={tabs} />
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
    read: (lookups) => readAnimaVersions(lookups, identity),
    isIncomplete: (versions) => versions.at(-1)?.state === "pending",
  });
  return (
    <QueryView query={query} what="the Anima">
      {(versions) => (
        <TextEditor
          home={animaTarget(agent)}
          versions={versions}
          description="This agent’s private instructions. Only its own keys can open them."
        />
      )}
    </QueryView>
  );
}
