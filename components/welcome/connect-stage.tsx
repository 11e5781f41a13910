import { Upload, Wallet } from "lucide-react";
import { useConnect } from "wagmi";
import { Button } from "@/components/ui/button";
import { FileButton, readTextFile } from "@/components/ui/files";
import { ErrorNotice } from "@/components/ui/notice";
import { useAction } from "@/components/ui/use-action";
import { importBuiltInKey } from "@/components/wallet/built-in-key";
import { BUILT_IN_WALLET_ID } from "@/components/wallet/built-in-wallet";
import { useWalletModal } from "@/components/wallet/use-wallet-modal";
import { StageHeading } from "./welcome";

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
