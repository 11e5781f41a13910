import { Upload, Wallet } from "lucide-react";
import { Button } from "@/components/ui/button";
import { FileButton } from "@/components/ui/files";
import { Spinner } from "@/components/ui/states";
import { StageHeading } from "./welcome-frame";

export type ConnectChoice = { wallet: "own" } | { wallet: "built-in"; file?: File };

type Props = {
  hasBuiltIn: boolean;
  /** A choice that waits for the wallet's code to load. */
  pending?: ConnectChoice;
  onChoose(choice: ConnectChoice): void;
};

export function ConnectChoices({ hasBuiltIn, pending, onChoose }: Props) {
  const isBusy = pending !== undefined;
  return (
    <>
      <StageHeading title="Connect a wallet">
        Your wallet owns your names.{" "}
        {hasBuiltIn && "To try things out, use the built-in one: a test wallet that lives in this browser."}
      </StageHeading>
      <fieldset disabled={isBusy} aria-busy={isBusy} className="flex flex-col gap-2">
        {hasBuiltIn && (
          <Button variant="primary" size="large" onClick={() => onChoose({ wallet: "built-in" })}>
            {pending?.wallet === "built-in" && <Spinner />}
            Use the built-in wallet
          </Button>
        )}
        <Button
          variant={hasBuiltIn ? "secondary" : "primary"}
          size="large"
          icon={pending?.wallet === "own" ? undefined : Wallet}
          onClick={() => onChoose({ wallet: "own" })}
        >
          {pending?.wallet === "own" && <Spinner />}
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
