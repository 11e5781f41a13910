import { useState } from "react";
import { useJob } from "@/components/chain/job";
import { useDesk } from "@/components/keys/desk";
import { useDraft } from "@/components/keys/use-draft";
import { useVault } from "@/components/keys/vault-context";
import { useSteps } from "@/components/ui/use-steps";
import { withIdentity } from "@/lib/client/keys/keyring";
import { type NameRequest, planName } from "@/lib/client/keys/take-name";
import { namesOf } from "@/lib/client/records/writes";
import type { Step } from "@/lib/client/steps";

export type NameChoice = Pick<NameRequest, "holding" | "walletSigns" | "keyVersion">;

const FORM = "take a name";

export function useTakeName(onTaken: (name: string) => void) {
  const { network, wallet, keyring, session, agentList } = useDesk();
  const vault = useVault();
  const run = useSteps();
  const [typed = "", setDraft] = useDraft(undefined, FORM);
  const [choice, setChoice] = useState<NameChoice>();
  const job = useJob(FORM, (name: string) => ({ kind: "create-agents", agents: [name] }), {
    onDone: (write) => namesOf(write).forEach(onTaken),
  });

  function plan(next: NameChoice): ReturnType<typeof planName> {
    const { steps, identity } = planName({ network, wallet, keyring, ...next });
    const usesWallet = next.walletSigns || next.holding.kind === "wallet-signs";
    const signIn: Step = {
      label: "Sign in to this console",
      prompts: wallet.prompts ? 1 : 0,
      run: () => session.signIn(wallet),
    };
    return { steps: usesWallet && !session.proves(wallet) ? [...steps, signIn] : steps, identity };
  }

  function take(next: NameChoice): void {
    const { kind, name } = next.holding;
    // The first name skips the queue: no job tray is shown yet, and it may need a recovery file.
    const isRoutine = keyring.proven && keyring.identities.length > 0 && !next.walletSigns;
    if (isRoutine && (kind === "free" || kind === "unused")) {
      job.run(name);
      return;
    }
    const { steps, identity } = plan(next);
    setChoice(next);
    run.start(steps, async () => {
      await agentList.restore(name);
      setDraft(undefined);
      vault.update((current) => withIdentity(current, identity()));
      onTaken(name);
    });
  }

  return { run, job, choice, plan, take, typed, setTyped: (text: string) => setDraft(text || undefined) };
}
