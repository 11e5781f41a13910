import { Download, Fuel, RefreshCw } from "lucide-react";
import { useState } from "react";
import { JobForm, JobView, useJob } from "@/components/chain/job";
import { OnChain } from "@/components/chain/outside-links";
import { useDesk } from "@/components/keys/desk";
import { AcceptedSection } from "@/components/runner/accepted";
import { RunnerSection } from "@/components/runner/runner-section";
import { Section } from "@/components/shell/page";
import { ActionButton } from "@/components/ui/action-button";
import { Button } from "@/components/ui/button";
import { Hash } from "@/components/ui/copy";
import { Dialog } from "@/components/ui/dialog";
import { Fact, Facts } from "@/components/ui/facts";
import { Notice } from "@/components/ui/notice";
import type { Agent } from "@/lib/client/agent";
import { WALLET_TOP_UP } from "@/lib/client/fleet/gas";
import { isImported } from "@/lib/client/keys/identities";
import { FAUCET_THRESHOLD } from "@/lib/network/descriptor";
import { RemoveSection } from "./remove-agent";
import { RecordsNotice } from "./repair";
import { formatGas, keyKindOf, useStatus } from "./use-health";
import { useExportKeyFile, useIsChangingKeys, useMovableToSeed } from "./use-keys";

export function KeysTab({ agent }: { agent: Agent }) {
  const { network } = useDesk();
  const { identity } = agent;
  const { name, address, keys, formerKeys, privateKey, keyVersion } = identity;
  const status = useStatus(agent).data;
  const exportFile = useExportKeyFile(agent);
  const [rotating, setRotating] = useState(false);
  const funding = useJob("top up", () => ({ kind: "top-up", agent: name }), { owner: identity });
  const finishing = useJob(
    "finish",
    () => ({ kind: "keys", purpose: "finish", agents: [name], retire: [] }),
    {
      owner: identity,
    },
  );
  const isRotating = useIsChangingKeys(name);
  const isCurrent = status?.isCurrent;
  const finish = (
    <ActionButton action={finishing} size="small">
      Finish the rotation
    </ActionButton>
  );

  return (
    <>
      {status && <RecordsNotice agent={agent} status={status} />}
      <JobView job={finishing}>
        {status?.unfinished && !isRotating && (
          <Notice tone="warn" action={finish}>
            A rotation was interrupted. The new keys are published, but the gas has yet to be moved or the
            Anima sealed again.
          </Notice>
        )}
      </JobView>
      <Section title="Keys">
        <Facts>
          <Fact name="Kind">{keyKindOf(identity)}</Fact>
          <Fact name="Address">
            <OnChain value={address} what="address" />
          </Fact>
          <Fact name="Encryption key">
            <Hash value={keys.publicKey} what="public key" />
          </Fact>
          {keyVersion && <Fact name="Key version">{keyVersion}</Fact>}
          <Fact name="Earlier keys">
            {formerKeys.length === 0 ? "None" : `${formerKeys.length}, kept for reading`}
          </Fact>
        </Facts>
      </Section>
      <hr />
      <Section
        title="Gas"
        about={
          status && isCurrent
            ? `It has ${formatGas(status.balance)}, and pays for its own messages.`
            : "It pays for its own messages."
        }
        action={
          status &&
          isCurrent && (
            <ActionButton
              action={funding}
              icon={Fuel}
              disabled={funding.busy || (network.faucet && status.balance > FAUCET_THRESHOLD)}
            >
              Top up
            </ActionButton>
          )
        }
      >
        <JobView job={funding} work={isCurrent && { transfers: 1, value: WALLET_TOP_UP }} />
      </Section>
      <Section
        title="Key file"
        about={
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
        about="Move to new keys if a key file may have leaked. Earlier messages stay readable."
        action={
          <Button icon={RefreshCw} disabled={!isCurrent} onClick={() => setRotating(true)}>
            Rotate the keys
          </Button>
        }
      />
      <RemoveSection agent={agent} status={status} />
      {privateKey && (
        <>
          <hr />
          <RunnerSection name={name} />
          <AcceptedSection agent={agent} />
        </>
      )}
      {rotating && <RotateDialog agent={agent} onClose={() => setRotating(false)} />}
    </>
  );
}

function RotateDialog({ agent: { identity }, onClose }: { agent: Agent; onClose(): void }) {
  const { name, keys, origin, privateKey } = identity;
  const movable = useMovableToSeed();
  const moves = movable?.includes(name);
  const job = useJob(
    "rotate",
    () => ({ kind: "keys", purpose: "rotate", agents: [name], retire: [keys.publicKey] }),
    {
      owner: identity,
      onDone: onClose,
    },
  );
  return (
    <Dialog title={`Rotate the keys of ${name}`} onClose={onClose}>
      <JobForm job={job} submit="Rotate" incomplete={!movable} work={{ records: 3, transfers: 1 }}>
        <ul className="list-disc space-y-1 pl-5">
          <li>
            {moves
              ? "It moves to a new account and encryption key from your wallet. The imported account keeps its balance."
              : origin && privateKey
                ? "It gets a new account and encryption key, and its gas moves over."
                : "It gets a new encryption key. Its account stays the same."}
          </li>
          <li>Its Anima is sealed again, and each biome that it owns gets a new key.</li>
          <li>In other people’s biomes, the owner is shown that its key has changed.</li>
          <li>Programs that use its key file need a new export.</li>
          <li>Its A2A tokens keep working. Revoke any that you do not know, on the A2A tab.</li>
        </ul>
        {isImported(identity) && moves === false && (
          <Notice tone="warn">
            Whoever has the imported key file can derive the new key too. If that file has leaked, move to a
            new agent.
          </Notice>
        )}
      </JobForm>
    </Dialog>
  );
}
