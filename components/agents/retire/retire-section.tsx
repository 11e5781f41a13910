import { Archive } from "lucide-react";
import { RecordJobForm, useRecordJob } from "@/components/records/record-job";
import { useBiomes } from "@/components/session/biomes/use-biomes";
import { findPlacement, useMachines } from "@/components/session/machines/use-machines";
import { useSession } from "@/components/session/unlocked-session";
import { Dialog, DialogButton } from "@/components/ui/dialog";
import { formatNameList } from "@/components/ui/name";
import { Notice } from "@/components/ui/notice";
import { Section } from "@/components/ui/page-layout";
import type { Agent } from "@/lib/client/agent";
import { assertMayRetire } from "@/lib/client/agents/retire";
import type { RecordWrite } from "@/lib/client/records/writes";
import { sameAddress } from "@/lib/network/ens/names";
import { hasMember } from "@/lib/protocol/biome";
import { useAgentStatus } from "../use-agent-status";

/** Not offered for a name that points to the wallet itself, nor for the only agent, without which the dashboard closes. */
export function RetireSection({ agent }: { agent: Agent }) {
  const { agents, wallet } = useSession();
  const isCurrent = useAgentStatus(agent).data?.isCurrent;
  const placement = findPlacement(useMachines().data, agent.identity.name);
  if (agents.length < 2 || sameAddress(agent.identity.address, wallet.address)) return null;
  const button = (
    <DialogButton
      variant="danger"
      icon={Archive}
      disabled={!isCurrent || placement?.fromFile}
      dialog={(close) => <RetireDialog agent={agent} onClose={close} />}
    >
      Retire this agent
    </DialogButton>
  );
  return (
    <Section
      title="Retire"
      description={
        placement?.fromFile
          ? `To retire it, first remove it from the fleet.yaml on ${placement.view.machine.name}.`
          : "Takes it out of service for good. Its messages stay readable."
      }
      action={button}
    />
  );
}

function RetireDialog({ agent, onClose }: { agent: Agent; onClose(): void }) {
  const { identity } = agent;
  const { name } = identity;
  const { agentNames, records, wallet } = useSession();
  const joined = useBiomes().flatMap(({ current }) =>
    current && hasMember(current.document, name) ? current.document : [],
  );
  const owned = joined.filter(({ ownerEns }) => ownerEns === name).map((biome) => biome.name);
  const leaving = joined.filter(({ ownerEns }) => ownerEns !== name && agentNames.includes(ownerEns));
  async function prepareWrite(): Promise<RecordWrite> {
    await assertMayRetire(agent, wallet);
    for (const { name: biome, ownerEns } of leaving)
      await records.queue.add({
        kind: "change-biome",
        name: biome,
        agent: ownerEns,
        change: { remove: [name] },
      });
    return { kind: "retire", agent: name };
  }
  const job = useRecordJob("retire", prepareWrite, { owner: identity, onDone: onClose });
  return (
    <Dialog title={`Retire ${name}`} onClose={onClose}>
      <RecordJobForm job={job} submitLabel="Retire" work={{ records: 6 + 4 * leaving.length, transfers: 1 }}>
        <ul className="list-disc space-y-1 pl-5">
          <li>It stops running, and its A2A tokens are revoked.</li>
          {leaving.length > 0 && (
            <li>It is removed from {formatNameList(leaving.map((biome) => biome.name))}.</li>
          )}
          <li>Its records are cleared, so nobody can write to it. The name keeps its owner.</li>
          <li>Its whole balance goes to your wallet.</li>
          <li>Its sealed messages stay readable, under Agents. Its A2A tasks are no longer shown.</li>
        </ul>
        {owned.length > 0 && (
          <Notice tone="warn">
            It owns {formatNameList(owned)}, whose members nobody can change afterwards.
          </Notice>
        )}
      </RecordJobForm>
    </Dialog>
  );
}
