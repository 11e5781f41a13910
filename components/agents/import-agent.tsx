import { useMutation } from "@tanstack/react-query";
import { FileKey } from "lucide-react";
import { useDesk } from "@/components/keys/desk";
import { useVault } from "@/components/keys/vault-context";
import { Dialog } from "@/components/ui/dialog";
import { FileButton, readTextFile } from "@/components/ui/files";
import { ErrorNotice } from "@/components/ui/notice";
import { agentAt } from "@/lib/client/console";
import { importIdentity } from "@/lib/client/fleet/import";
import { withIdentity } from "@/lib/client/keys/keyring";
import { seedPolicy } from "@/lib/client/settings/changes";
import { keySigner } from "@/lib/network/signer";
import { parseKeyFile } from "@/lib/protocol/key-file";

export function ImportAgentDialog({ onClose }: { onClose(): void }) {
  const desk = useDesk();
  const { network, wallet, session, settings, keyring } = desk;
  const vault = useVault();
  const { mutate, error, isPending } = useMutation({
    async mutationFn(chosen: File) {
      const file = parseKeyFile(await readTextFile(chosen));
      const identity = await importIdentity(network, wallet, file);
      if (
        keyring.identities.some(
          ({ name, keys }) => name === identity.name && keys.publicKey === identity.keys.publicKey,
        )
      ) {
        throw new Error(`${identity.name} is here already.`);
      }
      const agent = agentAt(
        desk,
        identity,
        identity.privateKey ? keySigner(network, identity.privateKey) : wallet,
      );
      await session.signIn(agent.signer);
      if (file.policy) await settings.change(agent, seedPolicy(file.policy));
      vault.update((current) => withIdentity(current, identity));
      onClose();
    },
  });
  return (
    <Dialog
      title="Import a key file"
      description="It is read in this browser, and never uploaded. Keep the file: Lock removes imported keys from this device."
      onClose={onClose}
    >
      <FileButton
        look="primary"
        size="large"
        icon={FileKey}
        className="w-full"
        disabled={isPending}
        onFile={mutate}
      >
        Choose a key file
      </FileButton>
      <ErrorNotice error={error} />
    </Dialog>
  );
}
