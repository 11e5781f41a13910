import type { Agent } from "@/lib/client/agent";
import { RecordsProblemNotice } from "../records-repair";
import { RetireSection } from "../retire/retire-section";
import { useAgentStatus } from "../use-agent-status";
import { RecentTurns } from "./recent-turns";
import { RunOnSection } from "./run-on-section";
import { TryBox } from "./try-box";

export function OverviewTab({ agent }: { agent: Agent }) {
  const { name } = agent.identity;
  const status = useAgentStatus(agent).data;
  return (
    <>
      {status && <RecordsProblemNotice agent={agent} status={status} />}
      <RunOnSection agent={agent} />
      <TryBox name={name} />
      <RecentTurns name={name} />
      <RetireSection agent={agent} />
    </>
  );
}
