import { CircleAlert, CircleCheck } from "lucide-react";
import { useState } from "react";
import { JobView } from "@/components/chain/job";
import { Loaded } from "@/components/chain/loaded";
import { useChain } from "@/components/chain/use-chain";
import { Section } from "@/components/shell/page";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Hash } from "@/components/ui/copy";
import { TextArea } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Table } from "@/components/ui/table";
import type { Agent } from "@/lib/client/agent";
import type { AgentHealth } from "@/lib/client/fleet/health";
import { readRecord } from "@/lib/network/ens-records";
import { RECORD } from "@/lib/protocol/records";
import { healthOf } from "./use-health";
import { useRecordsJob } from "./use-records-job";

export function RecordsTab({ agent }: { agent: Agent }) {
  const { name } = agent.identity;
  const health = useChain(healthOf(agent.identity));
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
        <Loaded query={health} what="the records">
          {(found) => <Records agent={agent} health={found} />}
        </Loaded>
      </Section>
      <Loaded query={description} what="the description">
        {(published) => <Description agent={agent} published={published} />}
      </Loaded>
    </>
  );
}

function Records({ agent, health: { records } }: { agent: Agent; health: AgentHealth }) {
  const { job, write } = useRecordsJob(agent);
  const wrong = records.filter(({ ok }) => !ok);
  const overwritesKeys = wrong.some(({ key, published }) => key !== RECORD.inbox && published !== undefined);
  const repair = (
    <Button
      size="small"
      disabled={job.busy}
      onClick={() => write(Object.fromEntries(wrong.map(({ key, expected }) => [key, expected])))}
    >
      {overwritesKeys ? "Overwrite with this device’s keys" : "Repair"}
    </Button>
  );
  return (
    <>
      <Table label="Records" columns={["Record", "State", "Published", "Expected"]}>
        {records.map(({ key, published, expected, ok }) => (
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
      <JobView job={job} work={{ records: 2 }}>
        {wrong.length > 0 && (
          <Notice tone="warn" action={repair}>
            {overwritesKeys
              ? "The name publishes other keys than this device holds. If you replaced them elsewhere, lock and unlock instead: overwriting would bring retired keys back."
              : "Other agents may not reach this one until its records are repaired."}
          </Notice>
        )}
      </JobView>
    </>
  );
}

function Description({ agent, published }: { agent: Agent; published: string }) {
  const { job, write } = useRecordsJob(agent);
  const [typed, setTyped] = useState<string>();
  const text = typed ?? published;
  return (
    <div className="flex flex-col gap-3">
      <TextArea
        label="Public description"
        hint="Anyone can read it, in the agent-context record."
        maxLength={2000}
        value={text}
        onChange={(event) => setTyped(event.target.value)}
      />
      <JobView job={job} work={{ records: 2 }}>
        <Button
          className="self-end"
          disabled={text.trim() === published || job.busy}
          onClick={() => write({ [RECORD.description]: text.trim() }, () => setTyped(undefined))}
        >
          Publish the description
        </Button>
      </JobView>
    </div>
  );
}
