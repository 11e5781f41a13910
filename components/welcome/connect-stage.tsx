import { useEffect, useEffectEvent } from "react";
import { useConnect } from "wagmi";
import { importBuiltInKey } from "@/components/session/wallet/built-in-key";
import { BUILT_IN_WALLET_ID } from "@/components/session/wallet/built-in-wallet";
import { useWalletModal } from "@/components/session/wallet/use-wallet-modal";
import { readTextFile } from "@/components/ui/files";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice } from "@/components/ui/notice";
import { type ConnectChoice, ConnectChoices } from "./connect-choices";
import { takeFirstChoice } from "./first-choice";

export function ConnectStage() {
  const { open, modal } = useWalletModal();
  const { connectors, connectAsync } = useConnect();
  const connector = connectors.find(({ id }) => id === BUILT_IN_WALLET_ID);
  const builtIn = useAction(async (file: File | undefined) => {
    if (file) importBuiltInKey(await readTextFile(file));
    if (connector) await connectAsync({ connector });
  });
  const choose = (choice: ConnectChoice) => (choice.wallet === "own" ? open() : builtIn.run(choice.file));
  const resumeFirstChoice = useEffectEvent(() => {
    const choice = takeFirstChoice();
    if (choice) choose(choice);
  });
  useEffect(() => resumeFirstChoice(), []);

  return (
    <>
      <ConnectChoices hasBuiltIn={connector !== undefined} onChoose={choose} />
      <ErrorNotice error={builtIn.error} />
      {modal}
    </>
  );
}
