import { CircleCheck } from "lucide-react";
import { type FormEvent, useState } from "react";
import { CostEstimate } from "@/components/records/cost-estimate";
import { renderEnsAppLink } from "@/components/records/external-links";
import { NameNotAllowedNotice } from "@/components/records/name-not-allowed-notice";
import { RecordJobView } from "@/components/records/record-job";
import { RecoveryFileButton, RecoveryFileSetup } from "@/components/session/keys/recovery";
import { useVault } from "@/components/session/state/vault-context";
import { useSession } from "@/components/session/unlocked-session";
import { Avatar } from "@/components/ui/avatar";
import { Button } from "@/components/ui/button";
import { Checkbox, TextField } from "@/components/ui/field";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { formatPromptCount, StepRunView } from "@/components/ui/stepper";
import { KeyNotFoundError } from "@/lib/client/agents/name-setup";
import { addIdentityToKeyring, type Keyring } from "@/lib/client/identity/keyring";
import { UnrepeatableSignatureError } from "@/lib/client/identity/keys/signature-keys";
import type { OwnedName } from "@/lib/client/identity/owned-names";
import { type PlannedWrites, writesForNewAgents } from "@/lib/client/records/costs";
import { formatError } from "@/lib/network/errors";
import { useNameStatus, useNamesWithoutKeys } from "./use-name-status";
import { useTakeName } from "./use-take-name";

const NAME_STATUS_TEXT: Record<OwnedName["kind"], string> = {
  free: "is available.",
  unused: "is yours, and has no agent yet.",
  unlocked: "is yours.",
  "wallet-signs": "points to your wallet, which will sign each of its messages.",
  "other-keys": "is yours, but its keys come from elsewhere. They will not be overwritten.",
};

function estimateWork(ownedName: OwnedName, walletSigns: boolean): PlannedWrites | undefined {
  if (ownedName.kind === "unlocked" || (ownedName.kind === "wallet-signs" && ownedName.publicKey))
    return undefined;
  const subnames = ownedName.kind === "free" ? 1 : 0;
  return walletSigns || ownedName.kind === "wallet-signs"
    ? { subnames, records: 3 }
    : { ...writesForNewAgents(1), subnames };
}

/** Registers a new name, or opens one that the wallet already owns. */
export function TakeNameForm({ onTaken }: { onTaken(name: string): void }) {
  const { wallet, network } = useSession();
  const vault = useVault();
  const { run, job, choice, plan, take, typed, setTyped } = useTakeName(onTaken);
  const [walletSigns, setWalletSigns] = useState(false);
  const { ownedName, error, confirm } = useNameStatus(typed);
  const otherNames = useNamesWithoutKeys();

  function onRecovered(recovered: Keyring): void {
    vault.update(({ identities }) => identities.reduce(addIdentityToKeyring, recovered));
    run.reset();
  }

  const submitting = useAction(async () => {
    const confirmed = await confirm();
    if (confirmed && confirmed.kind !== "other-keys") take({ ownedName: confirmed, walletSigns });
  });

  function submit(event: FormEvent): void {
    event.preventDefault();
    submitting.run();
  }

  if (job.queued) return <RecordJobView job={job} />;
  if (run.error instanceof UnrepeatableSignatureError) {
    return <RecoveryFileSetup reason={run.error.message} wallet={wallet.address} onRecovered={onRecovered} />;
  }
  if (run.error instanceof KeyNotFoundError && choice) {
    const tryVersion = (keyVersion: number) => take({ ...choice, keyVersion });
    return <KeyVersionForm reason={run.error.message} onTry={tryVersion} onBack={run.reset} />;
  }
  if (run.progress) return <StepRunView run={run} />;

  const usable = ownedName?.kind === "other-keys" ? undefined : ownedName;
  const namesWithOtherKeys = otherNames.flatMap(({ kind, name }) => (kind === "other-keys" ? name : []));
  const pointsAway = ownedName?.kind === "wallet-signs" && ownedName.pointsAway;
  const statusText =
    ownedName &&
    `${ownedName.name} ${pointsAway ? "is yours, and needs a repair." : NAME_STATUS_TEXT[ownedName.kind]}`;
  const hint = usable ? (
    <span className="flex gap-1.5 text-good">
      <CircleCheck aria-hidden className="mt-0.5 size-3.5 shrink-0" />
      {statusText}
    </span>
  ) : network.faucet ? (
    "Any free .eth name, or one that your wallet already has."
  ) : (
    "An ENS name that your wallet owns, or a new subname of one."
  );
  const work = usable && estimateWork(usable, walletSigns);
  return (
    <form onSubmit={submit} className="space-y-4">
      {otherNames
        .filter(({ kind }) => kind === "wallet-signs" || kind === "unlocked")
        .slice(0, 8)
        .map((other) => (
          <Button key={other.name} size="large" className="w-full" onClick={() => take({ ownedName: other })}>
            <Avatar name={other.name} size="small" />
            <span className="truncate">Use {other.name}</span>
          </Button>
        ))}
      <TextField
        label="Name"
        placeholder="alice.eth"
        autoFocus
        value={typed}
        onChange={setTyped}
        hint={hint}
        error={error ? formatError(error) : usable ? undefined : statusText}
      />
      {renderEnsAppLink(error)}
      <ErrorNotice error={submitting.error ?? job.error} />
      {usable && <NameNotAllowedNotice name={usable.name} />}
      <details>
        <summary className="w-fit rounded text-[13px] text-muted">Advanced</summary>
        <div className="pt-3">
          <Checkbox
            label="Sign each message with my wallet"
            hint="The name points to your wallet, and each message takes two wallet prompts. Otherwise the name gets its own key, and needs no prompts."
            checked={walletSigns}
            onChange={setWalletSigns}
          />
        </div>
      </details>
      <div className="space-y-2">
        <Button type="submit" variant="primary" size="large" className="w-full">
          {ownedName && ownedName.kind !== "free" ? "Use this name" : "Take this name"}
        </Button>
        {usable && wallet.prompts && (
          <p className="text-center text-[13px] text-muted">
            {formatPromptCount(plan({ ownedName: usable, walletSigns }).steps)}
          </p>
        )}
        {work && <CostEstimate work={work} className="text-center" />}
      </div>
      {namesWithOtherKeys.length > 0 && (
        <>
          <Notice>
            This wallet owns {namesWithOtherKeys.slice(0, 3).join(", ")}
            {namesWithOtherKeys.length > 3 && ` and ${namesWithOtherKeys.length - 3} more`}, but its signature
            does not give the keys. If you saved a recovery file, open it.
          </Notice>
          <RecoveryFileButton wallet={wallet.address} onRecovered={onRecovered} />
        </>
      )}
    </form>
  );
}

type KeyVersionProps = { reason: string; onTry(keyVersion: number): void; onBack(): void };

/** Asks the user for the key version, because trying each version would cost a wallet prompt. */
function KeyVersionForm({ reason, onTry, onBack }: KeyVersionProps) {
  return (
    <form action={(form) => onTry(Number(form.get("version")))} className="space-y-4">
      <Notice tone="warn">{reason} Nothing was changed.</Notice>
      <TextField
        label="Key version"
        hint="If the Hermes SDK has rotated this agent, its key file has the number as keyVersion."
        name="version"
        type="number"
        min={2}
        max={100}
        defaultValue={2}
        required
      />
      <div className="flex justify-end gap-2">
        <Button onClick={onBack}>Back</Button>
        <Button type="submit" variant="primary">
          Try this version
        </Button>
      </div>
    </form>
  );
}
