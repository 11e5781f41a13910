import { Download, Fuel, RefreshCw } from "lucide-react";
import { useState } from "react";
import { JobView, useJob } from "@/components/chain/job";
import { OnChain } from "@/components/chain/outside-links";
import { useChain } from "@/components/chain/use-chain";
import { useDesk } from "@/components/keys/desk";
import { useAllSettings } from "@/components/keys/use-settings";
import { AcceptedSection } from "@/components/runner/accepted";
import { RunnerSection } from "@/components/runner/runner-section";
import { Section } from "@/components/shell/page";
import { Button } from "@/components/ui/button";
import { Hash } from "@/components/ui/copy";
import { Dialog } from "@/components/ui/dialog";
import { Fact, Facts } from "@/components/ui/facts";
import { saveTextFile } from "@/components/ui/files";
import { Notice } from "@/components/ui/notice";
import type { Agent } from "@/lib/client/agent";
import { topUp, WALLET_TOP_UP } from "@/lib/client/fleet/gas";
import { keyFileOf } from "@/lib/client/key-file";
import { policyOf } from "@/lib/client/settings/settings";
import { promptsOf } from "@/lib/client/steps";
import { FAUCET_THRESHOLD } from "@/lib/network/descriptor";
import { formatSavedFile } from "@/lib/protocol/saved-file";
import { formatGas, healthOf, keyKindOf } from "./use-health";
import { useRotation } from "./use-rotation";

export function KeysTab({ agent }: { agent: Agent }) {
  const { url, network, wallet } = useDesk();
  const { identity } = agent;
  const { name, address, keys, formerKeys, privateKey, keyVersion } = identity;
  const health = useChain(healthOf(identity)).data;
  const settings = useAllSettings()[name];
  const [rotating, setRotating] = useState(false);
  const [funding, finishing] = [useJob(), useJob()];
  const plan = useRotation();

  const exportFile = () =>
    saveTextFile(
      `${name}.key.json`,
      formatSavedFile({ ...keyFileOf(identity), policy: settings && policyOf(settings), url }),
    );
  const fund = () =>
    funding.start(() => [
      {
        label: "Add gas",
        prompts: network.faucet ? 0 : promptsOf(wallet),
        run: () => topUp(network, wallet, address),
      },
    ]);

  return (
    <>
      {!rotating && (
        <JobView job={finishing}>
          {health?.rotationUnfinished && (
            <Notice
              tone="warn"
              action={
                <Button size="small" onClick={() => finishing.start(() => plan([agent], () => false))}>
                  Finish the rotation
                </Button>
              }
            >
              A rotation was interrupted. The new keys are published, and some tidying up is left.
            </Notice>
          )}
        </JobView>
      )}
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
          health
            ? `It has ${formatGas(health.balance)}, and pays for its own messages.`
            : "It pays for its own messages."
        }
        action={
          <Button
            icon={Fuel}
            disabled={funding.busy || (network.faucet && health && health.balance > FAUCET_THRESHOLD)}
            onClick={fund}
          >
            Top up
          </Button>
        }
      >
        <JobView job={funding} work={{ transfers: 1, value: WALLET_TOP_UP }} />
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
          <Button icon={RefreshCw} onClick={() => setRotating(true)}>
            Rotate the keys
          </Button>
        }
      />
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

function RotateDialog({ agent, onClose }: { agent: Agent; onClose(): void }) {
  const { name, origin, privateKey } = agent.identity;
  const job = useJob();
  const plan = useRotation();
  return (
    <Dialog title={`Rotate the keys of ${name}`} onClose={onClose}>
      <JobView job={job} work={{ records: 3, transfers: 1 }}>
        <ul className="list-disc space-y-1 pl-5">
          <li>
            {origin && privateKey
              ? "It gets a new account and encryption key, and its gas moves over."
              : "It gets a new encryption key. Its account stays the same."}
          </li>
          <li>Its Anima is sealed again, and each biome that it owns gets a new key.</li>
          <li>In other people’s biomes, the owner is shown that its key has changed.</li>
          <li>Programs that use its key file need a new export.</li>
          <li>Its A2A tokens keep working. Revoke any that you do not know, on the A2A tab.</li>
        </ul>
        {!origin && privateKey && (
          <Notice tone="warn">
            Whoever has the imported key file can derive the new key too. If that file has leaked, move to a
            new agent.
          </Notice>
        )}
        <div className="flex justify-end">
          <Button
            look="primary"
            disabled={job.busy}
            onClick={() => job.start(() => plan([agent], () => true), onClose)}
          >
            Rotate
          </Button>
        </div>
      </JobView>
    </Dialog>
  );
}
