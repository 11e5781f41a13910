import { CircleCheck } from "lucide-react";
import { type FormEvent, useState } from "react";
import { Cost } from "@/components/chain/cost";
import { JobView } from "@/components/chain/job";
import { ensAppLink } from "@/components/chain/outside-links";
import { UnservedNotice } from "@/components/chain/unserved-notice";
import { useDesk } from "@/components/keys/desk";
import { OpenRecoveryFile, RecoveryOffer } from "@/components/keys/recovery";
import { useVault } from "@/components/keys/vault-context";
import { Avatar } from "@/components/ui/avatar";
import { Button } from "@/components/ui/button";
import { Checkbox, TextField } from "@/components/ui/field";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import { promptsAhead, Stepper } from "@/components/ui/stepper";
import { useAction } from "@/components/ui/use-action";
import { newAgentsWork, type Work } from "@/lib/client/costs";
import type { Holding } from "@/lib/client/keys/holdings";
import { type Keyring, withIdentity } from "@/lib/client/keys/keyring";
import { KeyNotFoundError } from "@/lib/client/keys/take-name";
import { UnrepeatableSignatureError } from "@/lib/client/keys/wallet-keys";
import { explain } from "@/lib/network/errors";
import { KeyVersionForm } from "./key-version-form";
import { useHolding, useOtherHoldings } from "./use-holding";
import { useTakeName } from "./use-take-name";

const OUTLOOK: Record<Holding["kind"], string> = {
  free: "is available.",
  unused: "is yours, and has no agent yet.",
  unlocked: "is yours.",
  "wallet-signs": "points to your wallet, which will sign each of its messages.",
  "other-keys": "is yours, but its keys come from elsewhere. They will not be overwritten.",
};

function workOf(holding: Holding, walletSigns: boolean): Work | undefined {
  if (holding.kind === "unlocked" || (holding.kind === "wallet-signs" && holding.publicKey)) return undefined;
  const subnames = holding.kind === "free" ? 1 : 0;
  return walletSigns || holding.kind === "wallet-signs"
    ? { subnames, records: 3 }
    : { ...newAgentsWork(1), subnames };
}

/** Registers a new name, or opens one that the wallet already owns. */
export function NameForm({ onTaken }: { onTaken(name: string): void }) {
  const { wallet, network } = useDesk();
  const vault = useVault();
  const { run, job, choice, plan, take, typed, setTyped } = useTakeName(onTaken);
  const [walletSigns, setWalletSigns] = useState(false);
  const { holding, error, confirm } = useHolding(typed);
  const others = useOtherHoldings();

  function onRecovered(recovered: Keyring): void {
    vault.update(({ identities }) => identities.reduce(withIdentity, recovered));
    run.reset();
  }

  const submitting = useAction(async () => {
    const confirmed = await confirm();
    if (confirmed && confirmed.kind !== "other-keys") take({ holding: confirmed, walletSigns });
  });

  function submit(event: FormEvent): void {
    event.preventDefault();
    submitting.run();
  }

  if (job.queued) return <JobView job={job} />;
  if (run.error instanceof UnrepeatableSignatureError) {
    return <RecoveryOffer why={run.error.message} wallet={wallet.address} onRecovered={onRecovered} />;
  }
  if (run.error instanceof KeyNotFoundError && choice) {
    return (
      <KeyVersionForm
        why={run.error.message}
        onTry={(keyVersion) => take({ ...choice, keyVersion })}
        onBack={run.reset}
      />
    );
  }
  if (run.progress) {
    const back = (
      <Button size="small" onClick={run.reset}>
        Back
      </Button>
    );
    return <Stepper progress={run.progress} onRetry={run.retry} actions={back} />;
  }

  const usable = holding?.kind === "other-keys" ? undefined : holding;
  const locked = others.filter(({ kind }) => kind === "other-keys");
  const pointsAway = holding?.kind === "wallet-signs" && holding.pointsAway;
  const outlook =
    holding && `${holding.name} ${pointsAway ? "is yours, and needs a repair." : OUTLOOK[holding.kind]}`;
  const hint = usable ? (
    <span className="flex gap-1.5 text-good">
      <CircleCheck aria-hidden className="mt-0.5 size-3.5 shrink-0" />
      {outlook}
    </span>
  ) : network.faucet ? (
    "Any free .eth name, or one that your wallet already has."
  ) : (
    "An ENS name that your wallet owns, or a new subname of one."
  );
  const work = usable && workOf(usable, walletSigns);
  return (
    <form onSubmit={submit} className="space-y-4">
      {others
        .filter(({ kind }) => kind === "wallet-signs" || kind === "unlocked")
        .slice(0, 8)
        .map((other) => (
          <Button key={other.name} size="large" className="w-full" onClick={() => take({ holding: other })}>
            <Avatar name={other.name} size="small" />
            <span className="truncate">Use {other.name}</span>
          </Button>
        ))}
      <TextField
        label="Name"
        placeholder="alice.eth"
        autoFocus
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
        hint={hint}
        error={error ? explain(error) : usable ? undefined : outlook}
      />
      {ensAppLink(error)}
      <ErrorNotice error={submitting.error ?? job.error} />
      {usable && <UnservedNotice name={usable.name} />}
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
        <Button type="submit" look="primary" size="large" className="w-full">
          {holding && holding.kind !== "free" ? "Use this name" : "Take this name"}
        </Button>
        {usable && wallet.prompts && (
          <p className="text-center text-[13px] text-muted">
            {promptsAhead(plan({ holding: usable, walletSigns }).steps)}
          </p>
        )}
        {work && <Cost work={work} className="text-center" />}
      </div>
      {locked.length > 0 && (
        <>
          <Notice>
            This wallet owns{" "}
            {locked
              .slice(0, 3)
              .map(({ name }) => name)
              .join(", ")}
            {locked.length > 3 && ` and ${locked.length - 3} more`}, but its signature does not give the keys.
            If you saved a recovery file, open it.
          </Notice>
          <OpenRecoveryFile wallet={wallet.address} onRecovered={onRecovered} />
        </>
      )}
    </form>
  );
}
