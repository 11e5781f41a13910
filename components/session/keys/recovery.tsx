import { Download, FileKey } from "lucide-react";
import { useState } from "react";
import { type Address, keccak256 } from "viem";
import { Button } from "@/components/ui/button";
import { FileButton, readTextFile, saveTextFile } from "@/components/ui/files";
import { type AsyncAction, useAction } from "@/components/ui/hooks/use-action";
import { useIsMounted } from "@/components/ui/hooks/use-steps";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { createRecoverySeed, type Keyring, recoverKeyring } from "@/lib/client/identity/keyring";
import { formatRecoveryFile, parseRecoveryFile, type RecoverySeed } from "@/lib/protocol/recovery-file";
import { useNetwork } from "../state/network-context";
import { readAgentList } from "./read-agent-list";

type Props = { wallet: Address; onRecovered(keyring: Keyring): void };

/** The file name includes a hash of the seed, so a new file never overwrites an older one. */
export function saveRecoveryFile(recovery: RecoverySeed): void {
  const name = `hermes-recovery-${recovery.wallet.slice(0, 8)}-${keccak256(recovery.seed).slice(2, 8)}.json`;
  saveTextFile(name, formatRecoveryFile(recovery));
}

function useRecover({ wallet, onRecovered }: Props): AsyncAction<File | RecoverySeed> {
  const { network } = useNetwork();
  const isMounted = useIsMounted();
  return useAction(async (source: File | RecoverySeed) => {
    const recovery = source instanceof File ? parseRecoveryFile(await readTextFile(source)) : source;
    const keyring = await recoverKeyring(network, wallet, recovery, readAgentList);
    // If the wallet switched account meanwhile, this component has unmounted: drop the result.
    if (isMounted()) onRecovered(keyring);
  });
}

export function RecoveryFileButton(props: Props) {
  const { run: recover, error, pending } = useRecover(props);
  return (
    <div className="space-y-2">
      <FileButton variant="quiet" icon={FileKey} className="w-full" disabled={pending} onFile={recover}>
        Open a recovery file
      </FileButton>
      <ErrorNotice error={error} />
    </div>
  );
}

/** For wallets whose signatures vary and so cannot derive keys. The user must save the file first. */
export function RecoveryFileSetup({ reason, ...props }: Props & { reason: string }) {
  const { network } = useNetwork();
  const [recovery] = useState(() => createRecoverySeed(network, props.wallet));
  const [saved, setSaved] = useState(false);
  const { run: recover, error, pending } = useRecover(props);

  const wide = { size: "large", className: "w-full" } as const;

  function save(): void {
    saveRecoveryFile(recovery);
    setSaved(true);
  }

  return (
    <div className="space-y-3">
      <Notice tone="warn">{reason} If you have saved a recovery file before, open that one.</Notice>
      <p className="text-muted">
        Otherwise your keys will come from a new one. Keep it safe and private: it is the only way back to
        your agents.
      </p>
      <Button variant={saved ? "secondary" : "primary"} icon={Download} {...wide} onClick={save}>
        Save a new recovery file
      </Button>
      {saved && (
        <Button variant="primary" {...wide} disabled={pending} onClick={() => recover(recovery)}>
          I have saved it
        </Button>
      )}
      <ErrorNotice error={error} />
      <RecoveryFileButton {...props} />
    </div>
  );
}
