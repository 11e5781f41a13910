"use client";

import {
  CircleAlert,
  CircleCheck,
  Ellipsis,
  FileKey,
  Link2,
  Plus,
  RefreshCw,
  TriangleAlert,
} from "lucide-react";
import Link from "next/link";
import { useState } from "react";
import { RunnerBadge } from "@/components/runner/runner-section";
import { PageBody, PageHeader, Section } from "@/components/shell/page";
import { paths } from "@/components/shell/paths";
import { useStandings } from "@/components/tasks/use-tasks";
import { Badge } from "@/components/ui/badge";
import { Button, IconButton } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Menu, MenuItem, MenuSeparator } from "@/components/ui/menu";
import { listNames, Name } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { Skeleton } from "@/components/ui/states";
import { Table } from "@/components/ui/table";
import { NameForm } from "@/components/welcome/name-form";
import type { AgentStatus } from "@/lib/client/fleet/status";
import { AgentDirectory } from "./agent-directory";
import { CreateAgentsDialog } from "./create-agents";
import { ImportAgentDialog } from "./import-agent";
import { ReplaceKeysDialog } from "./replace-keys";
import { formatGas, keyKindOf, useFleet, useUnopenedAgents } from "./use-health";

export function AgentsPage() {
  const [dialog, setDialog] = useState<"create" | "adopt" | "import" | "replace">();
  const unopened = useUnopenedAgents().map(({ name }) => name);
  const close = () => setDialog(undefined);
  return (
    <>
      <PageHeader title="Agents">
        <Button look="primary" icon={Plus} onClick={() => setDialog("create")}>
          Create agents
        </Button>
        <Menu trigger={<IconButton look="secondary" icon={Ellipsis} label="More" />}>
          <MenuItem lead={<Link2 />} onSelect={() => setDialog("adopt")}>
            Adopt an existing name
          </MenuItem>
          <MenuItem lead={<FileKey />} onSelect={() => setDialog("import")}>
            Import a key file
          </MenuItem>
          <MenuSeparator />
          <MenuItem lead={<RefreshCw />} onSelect={() => setDialog("replace")}>
            Replace all keys
          </MenuItem>
        </Menu>
      </PageHeader>
      <PageBody>
        <Section title="Your agents">
          <FleetTable />
          {unopened.length > 0 && (
            <Notice
              action={
                <Button size="small" onClick={() => setDialog("adopt")}>
                  Open here
                </Button>
              }
            >
              Your wallet also signs for {listNames(unopened)}. To open one on this device, sign a message
              that derives its key.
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
          <NameForm onTaken={close} />
        </Dialog>
      )}
    </>
  );
}

function FleetTable() {
  const standings = useStandings().data;
  return (
    <Table label="Your agents" columns={["Agent", "Records", "Gas", "Endpoint", "Runner", "Keys"]}>
      {useFleet().map(({ agent: { identity }, status, failed }) => {
        const standing = standings?.find(({ agent }) => agent === identity.name);
        const waiting = failed ? (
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
                <Name name={identity.name} />
              </Link>
            </td>
            <td>{status ? <RecordsBadge status={status} /> : waiting}</td>
            <td className="tabular-nums">
              {status ? formatGas(status.balance) : waiting}{" "}
              {status?.lowOnGas && status.isCurrent && (
                <Badge tone="warn" icon={TriangleAlert}>
                  Low
                </Badge>
              )}
            </td>
            <td className={standing?.enabled ? undefined : "text-muted"}>
              {standing && (standing.enabled ? "On" : "Off")}
            </td>
            <td>{standing && <RunnerBadge online={standing.runnerOnline} />}</td>
            <td className="text-muted">{keyKindOf(identity)}</td>
          </tr>
        );
      })}
    </Table>
  );
}

const STATES: Record<AgentStatus["state"], string> = {
  sound: "In order",
  rotated: "Updating",
  broken: "Need repair",
  "other-keys": "Other keys",
  "not-yours": "Another owner",
};

function RecordsBadge({ status: { state } }: { status: AgentStatus }) {
  if (state === "rotated") return <Badge icon={RefreshCw}>{STATES[state]}</Badge>;
  return (
    <Badge tone={state === "sound" ? "good" : "bad"} icon={state === "sound" ? CircleCheck : CircleAlert}>
      {STATES[state]}
    </Badge>
  );
}
