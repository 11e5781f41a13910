import { KeyRound } from "lucide-react";
import { useState } from "react";
import { preloadSyncWorker } from "@/components/inbox/spare-worker";
import { readAgentList } from "@/components/keys/read-agent-list";
import { RecoveryFileButton, RecoveryFileSetup } from "@/components/keys/recovery";
import { useVault } from "@/components/keys/vault-context";
import { useNetwork } from "@/components/shell/network-context";
import { Button } from "@/components/ui/button";
import { Checkbox } from "@/components/ui/field";
import { Stepper } from "@/components/ui/stepper";
import { useSteps } from "@/components/ui/use-steps";
import { type Keyring, unlockSteps } from "@/lib/client/keys/keyring";
import { UnrepeatableSignatureError } from "@/lib/client/keys/wallet-keys";
import type { Signer } from "@/lib/network/signer";
import { StageHeading } from "./welcome";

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
        <Stepper
          progress={run.progress}
          onRetry={run.retry}
          actions={
            <Button size="small" onClick={run.reset}>
              Back
            </Button>
          }
        />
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
