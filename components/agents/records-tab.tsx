import { RecordJobView, useRecordJob } from "@/components/records/record-job";
import { useDraft } from "@/components/session/hooks/use-draft";
import { ActionButton } from "@/components/ui/action-button";
import { StatusBadge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { CopyableHash } from "@/components/ui/copy";
import { TextArea } from "@/components/ui/field";
import { Section } from "@/components/ui/page-layout";
import { QueryView } from "@/components/ui/query-view";
import { Table } from "@/components/ui/table";
import type { Agent } from "@/lib/client/agent";
import type { AgentStatus } from "@/lib/client/agents/status";
import type { RecordWrite } from "@/lib/client/records/writes";
import { RECORD_KEY } from "@/lib/protocol/records";
import { RecordsProblemNotice } from "./records-repair";
import { useAgentStatus, useTextRecord } from "./use-agent-status";

const MAX_DESCRIPTION_LENGTH = 2000;

export function RecordsTab({ agent }: { agent: Agent }) {
  const { name } = agent.identity;
  const status = useAgentStatus(agent);
  const description = useTextRecord(name, RECORD_KEY.description);
  return (
    <>
      <Section
        title="ENS records"
        description="Other agents use these to reach this one, and to check its signature."
      >
        <QueryView query={status} what="the records">
          {(found) => <RecordsTable agent={agent} status={found} />}
        </QueryView>
      </Section>
      <QueryView query={description} what="the description">
        {(published) => <DescriptionForm agent={agent} published={published} />}
      </QueryView>
    </>
  );
}

function RecordsTable({ agent, status }: { agent: Agent; status: AgentStatus }) {
  return (
    <>
      <Table label="Records" columns={["Record", "State", "Published", "Expected"]}>
        {status.records.map(({ key, published, expected, ok }) => (
          <tr key={key} className="whitespace-nowrap">
            <td className="font-mono text-xs">{key}</td>
            <td>
              <StatusBadge tone={ok ? "good" : "bad"}>
                {ok ? "Matches" : published ? "Differs" : "Missing"}
              </StatusBadge>
            </td>
            <td>
              {published ? (
                <CopyableHash value={published} what="published value" />
              ) : (
                <span className="text-muted">Not set</span>
              )}
            </td>
            <td>
              <CopyableHash value={expected} what="expected value" />
            </td>
          </tr>
        ))}
      </Table>
      <RecordsProblemNotice agent={agent} status={status} />
    </>
  );
}

function DescriptionForm({ agent, published }: { agent: Agent; published: string }) {
  const { identity } = agent;
  const [draft, setDraft] = useDraft(identity, "description");
  const text = draft ?? published;
  const edited = text.trim() !== published;
  const isTooLong = text.length > MAX_DESCRIPTION_LENGTH;
  const values = { [RECORD_KEY.description]: text.trim() };
  const write: RecordWrite = { kind: "records", agent: identity.name, values };
  const job = useRecordJob("description", () => write, { owner: identity });
  return (
    <div className="space-y-3">
      <TextArea
        label="Public description"
        hint="Anyone can read it, in the agent-context record."
        error={isTooLong && edited ? "It can have at most 2,000 characters." : undefined}
        readOnly={job.busy}
        value={text}
        onChange={(value) => setDraft(value === published ? undefined : value)}
      />
      <RecordJobView job={job} work={edited && { records: 2 }}>
        <div className="flex justify-end gap-2">
          {edited && <Button onClick={() => setDraft(undefined)}>Discard</Button>}
          <ActionButton action={job} disabled={!edited || job.busy || isTooLong}>
            Publish the description
          </ActionButton>
        </div>
      </RecordJobView>
    </div>
  );
}
