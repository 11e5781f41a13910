import { FileKey } from "lucide-react";
import { useImportAgent } from "@/components/session/keys/use-import-agent";
import { Dialog } from "@/components/ui/dialog";
import { FileButton, readTextFile } from "@/components/ui/files";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice } from "@/components/ui/notice";
import { parseKeyFile } from "@/lib/protocol/key-file";

export function ImportAgentDialog({ onClose }: { onClose(): void }) {
  const importAgent = useImportAgent();
  const { run, error, pending } = useAction(async (upload: File) => {
    await importAgent(parseKeyFile(await readTextFile(upload)));
    onClose();
  });
  return (
    <Dialog
      title="Import a key file"
      description="It is read in this browser. Its keys are sealed to your wallet and kept at this console, which cannot open them, so the agent comes back wherever you unlock."
      onClose={onClose}
    >
      <FileButton
        variant="primary"
        size="large"
        icon={FileKey}
        className="w-full"
        disabled={pending}
        onFile={run}
      >
        Choose a key file
      </FileButton>
      <ErrorNotice error={error} />
    </Dialog>
  );
}
