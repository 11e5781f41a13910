import { Ellipsis, FileKey, Link2, Plus, RefreshCw } from "lucide-react";
import Link from "next/link";
import { useState } from "react";
import { formatEth } from "@/components/records/cost-estimate";
import { useAgentSummaries } from "@/components/tasks/use-tasks";
import { Badge, StatusBadge } from "@/components/ui/badge";
import { Button, IconButton } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Menu, MenuItem, MenuSeparator } from "@/components/ui/menu";
import { formatNameList, NameWithAvatar } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { PageBody, PageHeader, Section } from "@/components/ui/page-layout";
import { paths } from "@/components/ui/routing/paths";
import { Skeleton } from "@/components/ui/states";
import { Table } from "@/components/ui/table";
import { TakeNameForm } from "@/components/welcome/name-form";
import type { AgentStatus } from "@/lib/client/agents/status";
import { AgentDirectory } from "./agent-directory";
import { CreateAgentsDialog } from "./create-agents-dialog";
import { ImportAgentDialog } from "./import-agent-dialog";
import { ReplaceKeysDialog } from "./replace-keys-dialog";
import { RunnerBadge } from "./runner/runner-section";
import { describeKeyKind, useAgentStatuses, useUnopenedAgents } from "./use-agent-status";

export function AgentsPage() {
  const [dialog, setDialog] = useState<"create" | "adopt" | "import" | "replace">();
  const unopened = useUnopenedAgents().map(({ name }) => name);
  const close = () => setDialog(undefined);
  return (
    <>
      <PageHeader title="Agents">
        <Button variant="primary" icon={Plus} onClick={() => setDialog("create")}>
          Create agents
        </Button>
        <Menu trigger={<IconButton variant="secondary" icon={Ellipsis} label="More" />}>
          <MenuItem icon={<Link2 />} onSelect={() => setDialog("adopt")}>
            Adopt an existing name
          </MenuItem>
          <MenuItem icon={<FileKey />} onSelect={() => setDialog("import")}>
            Import a key file
          </MenuItem>
          <MenuSeparator />
          <MenuItem icon={<RefreshCw />} onSelect={() => setDialog("replace")}>
            Replace all keys
          </MenuItem>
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
  return (
    <Table label="Your agents" columns={["Agent", "Records", "Gas", "Endpoint", "Runner", "Keys"]}>
      {useAgentStatuses().map(({ agent: { identity }, status, failed }) => {
        const summary = summaries?.find(({ agent }) => agent === identity.name);
        const placeholder = failed ? (
          <span className="text-muted">Unknown</span>
        ) : (
          <Skeleton className="h-4 w-20" />
        );
        return (
          <tr key={identity.name} className="whitespace-nowrap hover:bg-panel">
            <td>
              <Link
                href={paths.agent(identity.name)}
                prefetch={false}
                className="rounded font-medium hover:underline"
              >
                <NameWithAvatar name={identity.name} />
              </Link>
            </td>
            <td>{status ? <RecordsBadge status={status} /> : placeholder}</td>
            <td className="tabular-nums">
              {status ? formatEth(status.balance) : placeholder}{" "}
              {status?.lowOnGas && status.isCurrent && <StatusBadge tone="warn">Low</StatusBadge>}
            </td>
            <td className={summary?.enabled ? undefined : "text-muted"}>
              {summary && (summary.enabled ? "On" : "Off")}
            </td>
            <td>{summary && <RunnerBadge online={summary.runnerOnline} />}</td>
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
