import { useState } from "react";
import { useRecordJob } from "@/components/records/record-job";
import { useTextDraft } from "@/components/session/hooks/use-draft";
import { useVault } from "@/components/session/state/vault-context";
import { useSession } from "@/components/session/unlocked-session";
import { useSteps } from "@/components/ui/hooks/use-steps";
import { type NameSetupRequest, planNameSetup } from "@/lib/client/agents/name-setup";
import { addIdentityToKeyring } from "@/lib/client/identity/keyring";
import { namesWrittenBy } from "@/lib/client/records/writes";
import type { Step } from "@/lib/client/steps";

export type NameChoice = Pick<NameSetupRequest, "ownedName" | "walletSigns" | "keyVersion">;

const FORM_ID = "take a name";

export function useTakeName(onTaken: (name: string) => void) {
  const { network, wallet, keyring, session: consoleSession, agentList } = useSession();
  const vault = useVault();
  const run = useSteps();
  const [typed, setTyped] = useTextDraft(undefined, FORM_ID);
  const [choice, setChoice] = useState<NameChoice>();
  const job = useRecordJob(FORM_ID, (name: string) => ({ kind: "create-agents", agents: [name] }), {
    onDone: (write) => namesWrittenBy(write).forEach(onTaken),
  });

  function plan(next: NameChoice): ReturnType<typeof planNameSetup> {
    const { steps, identity } = planNameSetup({ network, wallet, keyring, ...next });
    const usesWallet = next.walletSigns || next.ownedName.kind === "wallet-signs";
    const signIn: Step = {
      label: "Sign in to this console",
      prompts: wallet.prompts ? 1 : 0,
      run: () => consoleSession.signIn(wallet),
    };
    return { steps: usesWallet && !consoleSession.isSignedIn(wallet) ? [...steps, signIn] : steps, identity };
  }

  function take(next: NameChoice): void {
    const { kind, name } = next.ownedName;
    // The first name skips the queue: no job tray is shown yet, and it may need a recovery file.
    const canQueue = keyring.proven && keyring.identities.length > 0 && !next.walletSigns;
    if (canQueue && (kind === "free" || kind === "unused")) {
      job.run(name);
      return;
    }
    const { steps, identity } = plan(next);
    setChoice(next);
    run.start(steps, async () => {
      await agentList.restore(name);
      setTyped("");
      vault.update((current) => addIdentityToKeyring(current, identity()));
      onTaken(name);
    });
  }

  return { run, job, choice, plan, take, typed, setTyped };
}
