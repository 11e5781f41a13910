import { RecordJobView, useRecordJob } from "@/components/records/record-job";
import { useDeriveNewKeys } from "@/components/session/keys/new-keys";
import { useSession } from "@/components/session/unlocked-session";
import { ActionButton } from "@/components/ui/action-button";
import { Button } from "@/components/ui/button";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import type { Agent } from "@/lib/client/agent";
import type { AgentStatus } from "@/lib/client/agents/status";
import type { KeyChange } from "@/lib/client/records/writes";
import { ADDR_KEY } from "@/lib/network/ens/records";
import { isUserRejection } from "@/lib/network/errors";

type Props = { agent: Agent; status: AgentStatus };

const useRepairJob = ({ identity }: Agent) =>
  useRecordJob("repair", (repair: KeyChange) => ({ kind: "keys", ...repair }), { owner: identity });

export function describeRecordsProblem(name: string, status: AgentStatus): string | undefined {
  const address = status.records.find(({ key, ok }) => key === ADDR_KEY && !ok);
  switch (status.state) {
    case "not-yours":
      return `${name} belongs to another owner, and its records no longer match this agent. Its past messages stay readable.`;
    case "other-keys":
      return `${name} has moved to keys that this device does not have, so it cannot send from here.`;
    case "broken":
      if (!address) return `${name} has wrong records, so other agents may not reach it.`;
      return `${name} ${address.published ? "points to another account" : "has no address"}, so it cannot send.`;
    default:
      return undefined;
  }
}

/** Queues a repair of the agent's records. The job tray shows its progress. */
export function RepairAgentButton({ agent, repair }: { agent: Agent; repair: KeyChange }) {
  const job = useRepairJob(agent);
  return (
    <Button size="small" disabled={job.busy} onClick={() => job.run(repair)}>
      Repair
    </Button>
  );
}

/** Explains what is wrong with the agent's ENS records, and offers the only safe remedy. */
export function RecordsProblemNotice({ agent, status }: Props) {
  const job = useRepairJob(agent);
  const text = describeRecordsProblem(agent.identity.name, status);
  return (
    <RecordJobView job={job} work={status.state === "broken" && { records: 2 }}>
      {status.state === "rotated" && (
        <Notice>Its keys were rotated elsewhere. This device is switching to the new ones.</Notice>
      )}
      {status.state === "not-yours" && <Notice tone="warn">{text}</Notice>}
      {status.state === "broken" && (
        <Notice tone="warn" action={<RepairAgentButton agent={agent} repair={status.repair} />}>
          {text}{" "}
          {status.repair.retire.length > 0
            ? "A repair gives it new keys, since its last ones were withdrawn."
            : "A repair publishes the expected values."}
        </Notice>
      )}
      {status.state === "other-keys" && (
        <OtherKeysNotice agent={agent} text={text} onReplace={() => job.run(status.repair)} />
      )}
    </RecordJobView>
  );
}

/** The published keys may be the user's own newer ones, so look for them before offering to overwrite. */
function OtherKeysNotice({ agent, text, onReplace }: { agent: Agent; text?: string; onReplace(): void }) {
  const { keyring } = useSession();
  const { origin, privateKey } = agent.identity;
  const search = useDeriveNewKeys(agent);
  const needsFile = keyring.source === "recovery" && (origin ?? privateKey) !== undefined;
  const replaceButton = (
    <Button size="small" variant="danger" onClick={onReplace}>
      Replace them with new keys
    </Button>
  );
  if (needsFile || search.succeeded) {
    return (
      <Notice tone="warn" action={replaceButton}>
        {text}{" "}
        {needsFile
          ? "If you replaced all keys on another device, lock, and open the new recovery file."
          : "Those keys cannot be derived from your wallet."}{" "}
        If you have a key file for them, import it. Replace them only if they are not yours.
      </Notice>
    );
  }
  const getKeysButton = (
    <ActionButton size="small" action={search}>
      Get the new keys
    </ActionButton>
  );
  return (
    <>
      <Notice tone="warn" action={getKeysButton}>
        {text} If you changed them on another device, your wallet can derive them here with a signature.
      </Notice>
      <ErrorNotice error={!isUserRejection(search.error) && search.error} />
    </>
  );
}
