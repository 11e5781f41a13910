import { useState } from "react";
import { useDesk } from "@/components/keys/desk";
import { useVault } from "@/components/keys/vault-context";
import { useSteps } from "@/components/ui/use-steps";
import { withIdentity } from "@/lib/client/keys/keyring";
import { type NameRequest, planName } from "@/lib/client/keys/take-name";
import type { Step } from "@/lib/client/steps";

export type NameChoice = Pick<NameRequest, "holding" | "walletSigns" | "keyVersion">;

export function useTakeName(onTaken: (name: string) => void) {
  const { network, wallet, keyring, session } = useDesk();
  const vault = useVault();
  const run = useSteps();
  const [choice, setChoice] = useState<NameChoice>();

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
    const { steps, identity } = plan(next);
    setChoice(next);
    run.start(steps, () => {
      vault.update((current) => withIdentity(current, identity()));
      onTaken(identity().name);
    });
  }

  return { run, choice, plan, take };
}
