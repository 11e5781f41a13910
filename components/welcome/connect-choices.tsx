import { Upload, Wallet } from "lucide-react";
import { Button } from "@/components/ui/button";
import { FileButton } from "@/components/ui/files";
import { StageHeading } from "./welcome-frame";

export type ConnectChoice = { wallet: "own" } | { wallet: "built-in"; file?: File };

type Props = { hasBuiltIn: boolean; disabled?: boolean; onChoose(choice: ConnectChoice): void };

export function ConnectChoices({ hasBuiltIn, disabled, onChoose }: Props) {
  return (
    <>
      <StageHeading title="Connect a wallet">
        Your wallet owns your names.{" "}
        {hasBuiltIn && "To try things out, use the built-in one: a test wallet that lives in this browser."}
      </StageHeading>
      <fieldset disabled={disabled} aria-busy={disabled} className="flex flex-col gap-2">
        {hasBuiltIn && (
          <Button variant="primary" size="large" onClick={() => onChoose({ wallet: "built-in" })}>
            Use the built-in wallet
          </Button>
        )}
        <Button
          variant={hasBuiltIn ? "secondary" : "primary"}
          size="large"
          icon={Wallet}
          onClick={() => onChoose({ wallet: "own" })}
        >
          Connect your own wallet
        </Button>
        {hasBuiltIn && (
          <FileButton variant="quiet" icon={Upload} onFile={(file) => onChoose({ wallet: "built-in", file })}>
            Import a built-in wallet
          </FileButton>
        )}
      </fieldset>
    </>
  );
}
