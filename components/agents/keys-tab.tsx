import { Download, Fuel, RefreshCw, Trash2 } from "lucide-react";
import { useState } from "react";
import { useStore } from "zustand";
import { ExplorerItem } from "@/components/records/external-links";
import { RecordJobForm, RecordJobView, useRecordJob } from "@/components/records/record-job";
import { useMachines } from "@/components/session/machines/use-machines";
import { useSession } from "@/components/session/unlocked-session";
import { ActionButton } from "@/components/ui/action-button";
import { Button } from "@/components/ui/button";
import { DetailItem, DetailList, HashItem } from "@/components/ui/detail-list";
import { Dialog, DialogButton } from "@/components/ui/dialog";
import { Form } from "@/components/ui/form";
import { useAction } from "@/components/ui/hooks/use-action";
import { Notice } from "@/components/ui/notice";
import { Section } from "@/components/ui/page-layout";
import { useNavigate } from "@/components/ui/routing/navigation";
import { paths } from "@/components/ui/routing/paths";
import type { Agent } from "@/lib/client/agent";
import type { AgentStatus } from "@/lib/client/agents/status";
import { toRemovalEntry } from "@/lib/client/identity/agent-list";
import { isImportedIdentity } from "@/lib/client/identity/identities";
import { formatEth } from "@/lib/client/records/costs";
import { DEFAULT_GAS_TOP_UP } from "@/lib/client/records/gas";
import type { RecordWrite } from "@/lib/client/records/writes";
import { FAUCET_THRESHOLD } from "@/lib/network/config";
import { RecordsProblemNotice } from "./records-repair";
import { AcceptedNamesSection } from "./runner/accepted-names-section";
import { RunnerSection } from "./runner/runner-section";
import { useAgentsMovableToSeed, useExportKeyFile, useHasQueuedKeyChange } from "./use-agent-keys";
import { describeKeyKind, useAgentStatus } from "./use-agent-status";

export function KeysTab({ agent }: { agent: Agent }) {
  const { network } = useSession();
  const { identity } = agent;
  const { name, address, keys, formerKeys, privateKey, keyVersion } = identity;
  const status = useAgentStatus(agent).data;
  const exportFile = useExportKeyFile(agent);
  const rotateDialog = (close: () => void) => <RotateKeysDialog agent={agent} onClose={close} />;
  const topUpJob = useRecordJob("top up", () => ({ kind: "top-up", agent: name }), { owner: identity });
  const finish: RecordWrite = { kind: "keys", purpose: "finish", agents: [name], retire: [] };
  const finishJob = useRecordJob("finish", () => finish, { owner: identity });
  const isRotating = useHasQueuedKeyChange(name);
  const isCurrent = status?.isCurrent;
  const gasDescription = status?.isCurrent
    ? `It has ${formatEth(status.balance)}, and pays for its own messages.`
    : "It pays for its own messages.";
  const isFunded = network.faucet && status && status.balance > FAUCET_THRESHOLD;
  const topUpButton = isCurrent && (
    <ActionButton action={topUpJob} icon={Fuel} disabled={topUpJob.busy || isFunded}>
      Top up
    </ActionButton>
  );
  const finishButton = (
    <ActionButton action={finishJob} size="small">
      Finish the rotation
    </ActionButton>
  );

  return (
    <>
      {status && <RecordsProblemNotice agent={agent} status={status} />}
      <RecordJobView job={finishJob}>
        {status?.unfinished && !isRotating && (
          <Notice tone="warn" action={finishButton}>
            A rotation was interrupted. The new keys are published, but the gas has yet to be moved or the
            Anima sealed again.
          </Notice>
        )}
      </RecordJobView>
      <Section title="Keys">
        <DetailList>
          <DetailItem name="Kind">{describeKeyKind(identity)}</DetailItem>
          <ExplorerItem name="Address" value={address} what="address" />
          <HashItem name="Encryption key" value={keys.publicKey} what="public key" />
          {keyVersion && <DetailItem name="Key version">{keyVersion}</DetailItem>}
          <DetailItem name="Earlier keys">
            {formerKeys.length === 0 ? "None" : `${formerKeys.length}, kept for reading`}
          </DetailItem>
        </DetailList>
      </Section>
      <hr />
      <Section title="Gas" description={gasDescription} action={topUpButton}>
        <RecordJobView job={topUpJob} work={isCurrent && { transfers: 1, value: DEFAULT_GAS_TOP_UP }} />
      </Section>
      <Section
        title="Key file"
        description={
          privateKey
            ? "For the command and the SDK. Whoever has it can read and write as this agent."
            : "For the command and the SDK. It can read this agent’s messages, but only your wallet can send."
        }
        action={
          <Button icon={Download} onClick={exportFile}>
            Export the key file
          </Button>
        }
      />
      <Section
        title="Rotation"
        description="Move to new keys if a key file may have leaked. Earlier messages stay readable."
        action={
          <DialogButton icon={RefreshCw} disabled={!isCurrent} dialog={rotateDialog}>
            Rotate the keys
          </DialogButton>
        }
      />
      <RemoveAgentSection agent={agent} status={status} />
      {privateKey && (
        <>
          <hr />
          <RunnerSection name={name} />
          <AcceptedNamesSection agent={agent} />
        </>
      )}
    </>
  );
}

function RotateKeysDialog({ agent: { identity }, onClose }: { agent: Agent; onClose(): void }) {
  const { name, keys, origin, privateKey } = identity;
  const movable = useAgentsMovableToSeed();
  const holders = (useMachines().data ?? []).flatMap(({ machine }) =>
    machine.agents[name]?.publicKey === keys.publicKey ? machine.name : [],
  );
  const movesToSeed = movable?.includes(name);
  const rotate: RecordWrite = { kind: "keys", purpose: "rotate", agents: [name], retire: [keys.publicKey] };
  const job = useRecordJob("rotate", () => rotate, { owner: identity, onDone: onClose });
  return (
    <Dialog title={`Rotate the keys of ${name}`} onClose={onClose}>
      <RecordJobForm job={job} submitLabel="Rotate" incomplete={!movable} work={{ records: 3, transfers: 1 }}>
        <ul className="list-disc space-y-1 pl-5">
          <li>
            {movesToSeed
              ? "It moves to a new account and encryption key from your wallet. The imported account keeps its balance."
              : origin && privateKey
                ? "It gets a new account and encryption key, and its gas moves over."
                : "It gets a new encryption key. Its account stays the same."}
          </li>
          <li>Its Anima is sealed again, and each biome that it owns gets a new key.</li>
          <li>In other people’s biomes, the owner is shown that its key has changed.</li>
          {holders.length > 0 && (
            <li>
              The new key goes to {holders.join(" and ")}. If you no longer trust a machine, unpair it
              instead.
            </li>
          )}
          <li>Programs that use its key file need a new export.</li>
          <li>Its A2A tokens keep working. Revoke any that you do not know, on the A2A tab.</li>
        </ul>
        {isImportedIdentity(identity) && movesToSeed === false && (
          <Notice tone="warn">
            Whoever has the imported key file can derive the new key too. If that file has leaked, move to a
            new agent.
          </Notice>
        )}
      </RecordJobForm>
    </Dialog>
  );
}

/** Shown only for an imported agent, or for one whose ENS name no longer publishes its keys. */
function RemoveAgentSection({ agent, status }: { agent: Agent; status: AgentStatus | undefined }) {
  const { name, origin } = agent.identity;
  const { imported, unsaved } = useStore(useSession().agentListState);

  const isImport = imported.includes(name) && !origin;
  const isSuperseded =
    status?.state === "not-yours" ||
    (status !== undefined && "repair" in status && status.repair.retire.length > 0);
  if (!isImport && !isSuperseded) return null;
  const storageNote = unsaved.includes(name)
    ? "Its keys are on this device only, until the console has saved them."
    : "Its keys are saved at this console, sealed to your wallet, so it comes back wherever you unlock.";
  const dialog = (close: () => void) => <RemoveAgentDialog agent={agent} onClose={close} />;
  return (
    <Section
      title="Remove"
      description={isImport ? storageNote : "Takes it off your list of agents, on every device."}
      action={
        <DialogButton variant="danger" icon={Trash2} dialog={dialog}>
          Remove this agent
        </DialogButton>
      }
    />
  );
}

function RemoveAgentDialog({ agent, onClose }: { agent: Agent; onClose(): void }) {
  const { identity } = agent;
  const { agentList } = useSession();
  const navigate = useNavigate();
  const exportFile = useExportKeyFile(agent);
  const [exported, setExported] = useState(false);
  const remove = useAction(() => {
    navigate(paths.agents);
    return agentList.change(identity.name, toRemovalEntry(identity));
  });

  function save(): void {
    exportFile();
    setExported(true);
  }

  const secondary = (
    <Button icon={Download} onClick={save}>
      Export the key file
    </Button>
  );
  return (
    <Dialog title={`Remove ${identity.name}`} onClose={onClose}>
      <Form action={remove} submitLabel="Remove" incomplete={!exported} secondary={secondary}>
        <p>
          Its keys are wiped from this console and from all your devices. Its name and records stay as they
          are, and programs that have its key file go on working.
        </p>
        <p className="text-muted">
          Export the key file first. It may be the only way to read its messages again.
        </p>
      </Form>
    </Dialog>
  );
}
