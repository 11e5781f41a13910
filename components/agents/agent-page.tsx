"use client";

import { Inbox } from "lucide-react";
import { useRouter } from "next/navigation";
import { Loaded } from "@/components/chain/loaded";
import { useChain } from "@/components/chain/use-chain";
import { WarningsNotice } from "@/components/chain/warnings";
import { useAgent } from "@/components/keys/desk";
import { actAs } from "@/components/shell/acting-as";
import { NotFound } from "@/components/shell/fallbacks";
import { PageBody, PageHeader, PageTabs } from "@/components/shell/page";
import { paths, useNameParam } from "@/components/shell/paths";
import { Avatar } from "@/components/ui/avatar";
import { Button } from "@/components/ui/button";
import { onDemand } from "@/components/ui/on-demand";
import type { Agent } from "@/lib/client/agent";
import { animaOf } from "@/lib/client/texts/publish";
import { readAnimaVersions } from "@/lib/client/texts/versions";
import { useStatus } from "./use-health";

const TextEditor = onDemand(async () => (await import("@/components/editor/text-editor")).TextEditor);
const EndpointTab = onDemand(async () => (await import("@/components/endpoint/endpoint-tab")).EndpointTab);
const KeysTab = onDemand(async () => (await import("./keys-tab")).KeysTab);
const PolicyTab = onDemand(async () => (await import("./policy-tab")).PolicyTab);
const RecordsTab = onDemand(async () => (await import("./records-tab")).RecordsTab);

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
    return <NotFound why={`${name ?? "That"} is not one of the agents that are unlocked here.`} />;

  function openInbox(): void {
    actAs(name);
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
      <PageHeader title={name} lead={<Avatar name={name} />}>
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
  return <WarningsNotice owner={agent} warnings={useStatus(agent).data?.warnings} className="m-2" />;
}

function AnimaTab({ agent }: { agent: Agent }) {
  const { identity } = agent;
  const query = useChain({
    key: ["anima", identity.name, identity.keys.publicKey],
    read: (lookups) => readAnimaVersions(lookups, identity),
    isIncomplete: (versions) => versions.at(-1)?.state === "pending",
  });
  return (
    <Loaded query={query} what="the Anima">
      {(versions) => (
        <TextEditor
          home={animaOf(agent)}
          versions={versions}
          about="This agent’s private instructions. Only its own keys can open them."
        />
      )}
    </Loaded>
  );
}
