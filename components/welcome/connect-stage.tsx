import { Upload, Wallet } from "lucide-react";
import { useConnect } from "wagmi";
import { importBuiltInKey } from "@/components/session/wallet/built-in-key";
import { BUILT_IN_WALLET_ID } from "@/components/session/wallet/built-in-wallet";
import { useWalletModal } from "@/components/session/wallet/use-wallet-modal";
import { Button } from "@/components/ui/button";
import { FileButton, readTextFile } from "@/components/ui/files";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice } from "@/components/ui/notice";
import { StageHeading } from "./welcome-layout";

export function ConnectStage() {
  const { open, modal } = useWalletModal();
  const { connectors, connectAsync } = useConnect();
  const connector = connectors.find(({ id }) => id === BUILT_IN_WALLET_ID);
  const builtIn = useAction(async (file: File | undefined) => {
    if (file) importBuiltInKey(await readTextFile(file));
    if (connector) await connectAsync({ connector });
  });

  return (
    <>
      <StageHeading title="Connect a wallet">
        Your wallet owns your names.{" "}
        {connector && "To try things out, use the built-in one: a test wallet that lives in this browser."}
      </StageHeading>
      <div className="flex flex-col gap-2">
        {connector && (
          <Button variant="primary" size="large" onClick={() => builtIn.run(undefined)}>
            Use the built-in wallet
          </Button>
        )}
        <Button variant={connector ? "secondary" : "primary"} size="large" icon={Wallet} onClick={open}>
          Connect your own wallet
        </Button>
        {connector && (
          <FileButton variant="quiet" icon={Upload} onFile={builtIn.run}>
            Import a built-in wallet
          </FileButton>
        )}
      </div>
      <ErrorNotice error={builtIn.error} />
      {modal}
    </>
  );
}
