import { Ellipsis, FileKey, Link2, Plus, RefreshCw } from "lucide-react";
import { useState } from "react";
import { useStore } from "zustand";
import { useActingAs } from "@/components/session/acting-as";
import { useAgentSummaries } from "@/components/session/hooks/use-agent-summaries";
import { findPlacement, useMachines } from "@/components/session/machines/use-machines";
import { PartialDirectoryNotice } from "@/components/session/mail/provider-notices";
import { useSession } from "@/components/session/unlocked-session";
import { Badge, StatusBadge } from "@/components/ui/badge";
import { AppLink, Button, ButtonLink, IconButton } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Menu, MenuItem, MenuSeparator } from "@/components/ui/menu";
import { formatNameList, NameWithAvatar } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { PageBody, PageHeader, Section } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { paths } from "@/components/ui/routing/paths";
import { filterNames, SearchBox } from "@/components/ui/search-box";
import { Skeleton } from "@/components/ui/states";
import { RowList, Table } from "@/components/ui/table";
import { TakeNameForm } from "@/components/welcome/name-form";
import type { AgentStatus } from "@/lib/client/agents/status";
import { formatEth } from "@/lib/client/records/costs";
import { isScripted } from "@/lib/network/config";
import { AgentDoing } from "./agent-doing";
import { CreateAgentsDialog } from "./create-agents-dialog";
import { ImportAgentDialog } from "./import-agent-dialog";
import { ReplaceKeysDialog } from "./replace-keys-dialog";
import { describeRunOn } from "./runner/run-on-field";
import { RunnerBadge } from "./runner/runner-section";
import {
  describeKeyKind,
  useAgentDirectory,
  useAgentStatuses,
  useAgentsWithoutKeys,
} from "./use-agent-status";

export function AgentsPage() {
  const [dialog, setDialog] = useState<"create" | "adopt" | "import" | "replace">();
  const unopened = useAgentsWithoutKeys().map(({ name }) => name);
  const close = () => setDialog(undefined);
  return (
    <>
      <PageHeader title="Agents">
        <Button variant="primary" icon={Plus} onClick={() => setDialog("create")}>
          Create agents
        </Button>
        <Menu trigger={<IconButton variant="secondary" icon={Ellipsis} label="More" />}>
          <MenuItem icon={<Link2 />} label="Adopt an existing name" onSelect={() => setDialog("adopt")} />
          <MenuItem icon={<FileKey />} label="Import a key file" onSelect={() => setDialog("import")} />
          <MenuSeparator />
          <MenuItem icon={<RefreshCw />} label="Replace all keys" onSelect={() => setDialog("replace")} />
        </Menu>
      </PageHeader>
      <PageBody>
        <Section title="Your agents">
          <AgentsTable />
          {unopened.length > 0 && (
            <Notice
              action={
                <Button size="small" onClick={() => setDialog("adopt")}>
                  Open here
                </Button>
              }
            >
              Your wallet also signs for {formatNameList(unopened)}. To open one on this device, sign a
              message that derives its key.
            </Notice>
          )}
        </Section>
        <RetiredAgents />
        <AgentDirectory />
      </PageBody>
      {dialog === "create" && <CreateAgentsDialog onClose={close} />}
      {dialog === "import" && <ImportAgentDialog onClose={close} />}
      {dialog === "replace" && <ReplaceKeysDialog onClose={close} />}
      {dialog === "adopt" && (
        <Dialog
          title="Adopt an existing name"
          description="Its address and key stay as they are."
          onClose={close}
        >
          <TakeNameForm onTaken={close} />
        </Dialog>
      )}
    </>
  );
}

function AgentsTable() {
  const summaries = useAgentSummaries().data;
  const machines = useMachines().data ?? [];
  return (
    <Table
      label="Your agents"
      columns={["Agent", "Doing", "Runner", "Runs on", "Records", "Gas", "Endpoint", "Keys"]}
    >
      {useAgentStatuses().map(({ agent: { identity }, status, failed }) => {
        const summary = summaries?.find(({ agent }) => agent === identity.name);
        const placement = findPlacement(machines, identity.name);
        const placeholder = failed ? (
          <span className="text-muted">Unknown</span>
        ) : (
          <Skeleton className="h-4 w-20" />
        );
        return (
          <tr key={identity.name} className="whitespace-nowrap hover:bg-panel">
            <td>
              <AppLink href={paths.agent(identity.name)} className="rounded font-medium hover:underline">
                <NameWithAvatar name={identity.name} />
              </AppLink>
            </td>
            <td>
              <AgentDoing name={identity.name} isOnline={summary?.runnerOnline === true} />
            </td>
            <td>{summary && <RunnerBadge online={summary.runnerOnline} paused={summary.paused} />}</td>
            <td className="text-muted">{placement && describeRunOn(machines, placement.runOn)}</td>
            <td>{status ? <RecordsBadge status={status} /> : placeholder}</td>
            <td className="tabular-nums">
              {status ? formatEth(status.balance) : placeholder}{" "}
              {status?.lowOnGas && status.isCurrent && <StatusBadge tone="warn">Low</StatusBadge>}
            </td>
            <td className={summary?.enabled ? undefined : "text-muted"}>
              {summary && (summary.enabled ? "On" : "Off")}
            </td>
            <td className="text-muted">{describeKeyKind(identity)}</td>
          </tr>
        );
      })}
    </Table>
  );
}

const RECORDS_STATE_LABELS: Record<AgentStatus["state"], string> = {
  sound: "In order",
  rotated: "Updating",
  broken: "Need repair",
  "other-keys": "Other keys",
  "not-yours": "Another owner",
};

function RecordsBadge({ status: { state } }: { status: AgentStatus }) {
  if (state === "rotated") return <Badge icon={RefreshCw}>{RECORDS_STATE_LABELS[state]}</Badge>;
  return <StatusBadge tone={state === "sound" ? "good" : "bad"}>{RECORDS_STATE_LABELS[state]}</StatusBadge>;
}

function RetiredAgents() {
  const { agentListState, agentNames } = useSession();
  const retired = useStore(agentListState, (list) => list.retired);
  const names = [...new Set(retired.map(({ name }) => name))].filter((name) => !agentNames.includes(name));
  if (names.length === 0) return null;
  return (
    <Section title="Retired" description="Their messages stay readable.">
      <RowList label="Retired agents">
        {names.map((name) => (
          <li key={name}>
            <AppLink href={paths.agent(name)} className="rounded hover:underline">
              <NameWithAvatar name={name} />
            </AppLink>
          </li>
        ))}
      </RowList>
    </Section>
  );
}

const MAX_SHOWN = 30;

function AgentDirectory() {
  const { agentNames: ownNames, descriptor } = useSession();
  const [search, setSearch] = useState("");

  const from = useActingAs()?.identity.name ?? ownNames[0] ?? "";
  return (
    <Section
      title="Directory"
      description="Other agents on this network."
      action={<SearchBox label="Search the directory" value={search} onChange={setSearch} />}
    >
      <PartialDirectoryNotice>Any name still works when you type it in.</PartialDirectoryNotice>
      <QueryView query={useAgentDirectory()} what="the directory">
        {(all) => {
          const names = filterNames(all, search).filter((name) => !ownNames.includes(name));
          return (
            <RowList label="Other agents">
              {names.slice(0, MAX_SHOWN).map((name) => (
                <li key={name}>
                  <span className="flex min-w-0 flex-1 items-center gap-3">
                    <NameWithAvatar name={name} />
                    {isScripted(descriptor, name) && <Badge>Scripted</Badge>}
                  </span>
                  <ButtonLink href={paths.conversation(from, name)} size="small">
                    Message
                  </ButtonLink>
                </li>
              ))}
              {names.length > MAX_SHOWN && (
                <li className="text-muted">And {names.length - MAX_SHOWN} more. Search to find one.</li>
              )}
              {names.length === 0 && (
                <li className="text-muted">
                  None is listed. You can still write to any name from the inbox.
                </li>
              )}
            </RowList>
          );
        }}
      </QueryView>
    </Section>
  );
}
