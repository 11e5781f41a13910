import { KeyRound } from "lucide-react";
import { useState } from "react";
import { readAgentList } from "@/components/session/keys/read-agent-list";
import { RecoveryFileButton, RecoveryFileSetup } from "@/components/session/keys/recovery";
import { preloadSyncWorker } from "@/components/session/mail/sync-worker-client";
import { useNetwork } from "@/components/session/state/network-context";
import { useVault } from "@/components/session/state/vault-context";
import { Button } from "@/components/ui/button";
import { Checkbox } from "@/components/ui/field";
import { useSteps } from "@/components/ui/hooks/use-steps";
import { StepRunView } from "@/components/ui/stepper";
import { type Keyring, unlockSteps } from "@/lib/client/identity/keyring";
import { UnrepeatableSignatureError } from "@/lib/client/identity/keys/signature-keys";
import type { Signer } from "@/lib/network/rpc/signer";
import { StageHeading } from "./welcome-frame";

export function UnlockStage({ wallet }: { wallet: Signer }) {
  const { network } = useNetwork();
  const vault = useVault();
  const run = useSteps();
  const [persist, setPersist] = useState(false);
  const unlock = (keyring: Keyring) => vault.unlock(keyring, { persist });
  const recovery = { wallet: wallet.address, onRecovered: unlock };

  function start(): void {
    preloadSyncWorker();
    const { steps, keyring } = unlockSteps(network, wallet, readAgentList);
    run.start(steps, () => unlock(keyring()));
  }

  if (run.error instanceof UnrepeatableSignatureError)
    return <RecoveryFileSetup reason={run.error.message} {...recovery} />;
  return (
    <>
      <StageHeading title="Unlock your agents">
        One signature gives this browser your agents’ keys. It costs nothing, and the console never sees them.
      </StageHeading>
      {run.progress ? (
        <StepRunView run={run} />
      ) : (
        <>
          <Checkbox
            label="Stay unlocked on this device"
            hint="Otherwise the keys stay in this tab only."
            checked={persist}
            onChange={setPersist}
          />
          <div className="space-y-2">
            <Button variant="primary" size="large" icon={KeyRound} className="w-full" onClick={start}>
              Unlock
            </Button>
            <RecoveryFileButton {...recovery} />
          </div>
        </>
      )}
    </>
  );
}
