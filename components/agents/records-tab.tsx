import { CircleAlert, CircleCheck } from "lucide-react";
import { JobView, useJob } from "@/components/chain/job";
import { Loaded } from "@/components/chain/loaded";
import { useChain } from "@/components/chain/use-chain";
import { useDraft } from "@/components/keys/use-draft";
import { Section } from "@/components/shell/page";
import { ActionButton } from "@/components/ui/action-button";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Hash } from "@/components/ui/copy";
import { TextArea } from "@/components/ui/field";
import { Table } from "@/components/ui/table";
import type { Agent } from "@/lib/client/agent";
import type { AgentStatus } from "@/lib/client/fleet/status";
import { readRecord } from "@/lib/network/ens-records";
import { RECORD } from "@/lib/protocol/records";
import { RecordsNotice } from "./repair";
import { useStatus } from "./use-health";

const MAX_DESCRIPTION_LENGTH = 2000;

export function RecordsTab({ agent }: { agent: Agent }) {
  const { name } = agent.identity;
  const status = useStatus(agent);
  const description = useChain({
    key: ["description", name],
    read: async ({ ledger }) => (await readRecord(ledger, name, RECORD.description)) ?? "",
  });
  return (
    <>
      <Section
        title="ENS records"
        about="Other agents use these to reach this one, and to check its signature."
      >
        <Loaded query={status} what="the records">
          {(found) => <Records agent={agent} status={found} />}
        </Loaded>
      </Section>
      <Loaded query={description} what="the description">
        {(published) => <Description agent={agent} published={published} />}
      </Loaded>
    </>
  );
}

function Records({ agent, status }: { agent: Agent; status: AgentStatus }) {
  return (
    <>
      <Table label="Records" columns={["Record", "State", "Published", "Expected"]}>
        {status.records.map(({ key, published, expected, ok }) => (
          <tr key={key} className="whitespace-nowrap">
            <td className="font-mono text-xs">{key}</td>
            <td>
              <Badge tone={ok ? "good" : "bad"} icon={ok ? CircleCheck : CircleAlert}>
                {ok ? "Matches" : published ? "Differs" : "Missing"}
              </Badge>
            </td>
            <td>
              {published ? (
                <Hash value={published} what="published value" />
              ) : (
                <span className="text-muted">Not set</span>
              )}
            </td>
            <td>
              <Hash value={expected} what="expected value" />
            </td>
          </tr>
        ))}
      </Table>
      <RecordsNotice agent={agent} status={status} />
    </>
  );
}

function Description({ agent, published }: { agent: Agent; published: string }) {
  const { identity } = agent;
  const [typed, setTyped] = useDraft(identity, "description");
  const text = typed ?? published;
  const edited = text.trim() !== published;
  const job = useJob(
    "description",
    () => ({ kind: "records", agent: identity.name, values: { [RECORD.description]: text.trim() } }),
    { owner: identity },
  );
  return (
    <div className="space-y-3">
      <TextArea
        label="Public description"
        hint="Anyone can read it, in the agent-context record."
        error={
          text.length > MAX_DESCRIPTION_LENGTH && edited ? "It can have at most 2,000 characters." : undefined
        }
        readOnly={job.busy}
        value={text}
        onChange={({ target: { value } }) => setTyped(value === published ? undefined : value)}
      />
      <JobView job={job} work={edited && { records: 2 }}>
        <div className="flex justify-end gap-2">
          {edited && <Button onClick={() => setTyped(undefined)}>Discard</Button>}
          <ActionButton action={job} disabled={!edited || job.busy || text.length > MAX_DESCRIPTION_LENGTH}>
            Publish the description
          </ActionButton>
        </div>
      </JobView>
    </div>
  );
}
