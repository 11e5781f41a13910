import { FileKey } from "lucide-react";
import { useDesk } from "@/components/keys/desk";
import { Dialog } from "@/components/ui/dialog";
import { FileButton, readTextFile } from "@/components/ui/files";
import { ErrorNotice } from "@/components/ui/notice";
import { useAction } from "@/components/ui/use-action";
import { allKeys } from "@/lib/client/agent";
import { agentAt } from "@/lib/client/console";
import { importIdentity } from "@/lib/client/fleet/import";
import { mergeIdentities } from "@/lib/client/keys/identities";
import { seedPolicy } from "@/lib/client/settings/changes";
import { keySigner } from "@/lib/network/signer";
import { parseKeyFile } from "@/lib/protocol/key-file";

export function ImportAgentDialog({ onClose }: { onClose(): void }) {
  const desk = useDesk();
  const { network, wallet, session, settings, keyring, agentList } = desk;
  const { run, error, pending } = useAction(async (chosen: File) => {
    const file = parseKeyFile(await readTextFile(chosen));
    const found = await importIdentity(network, wallet, file);
    const held = keyring.identities.find(({ name }) => name === found.name);
    const identity = mergeIdentities(held, found);
    // Compare all the keys, because a file for a known agent may add an earlier key that this device lacks.
    if (held && allKeys(identity).length === allKeys(held).length)
      throw new Error(`${held.name} is already one of your agents, and this file has no new keys.`);
    const agent = agentAt(
      desk,
      identity,
      identity.privateKey ? keySigner(network, identity.privateKey) : wallet,
    );
    await session.signIn(agent.signer);
    if (file.policy) await settings.change(agent, seedPolicy(file.policy));
    const isSameKey = held?.keys.publicKey === identity.keys.publicKey;
    await agentList.change(identity.name, { identity: isSameKey ? mergeIdentities(found, held) : identity });
    onClose();
  });
  return (
    <Dialog
      title="Import a key file"
      description="It is read in this browser. Its keys are sealed to your wallet and kept at this console, which cannot open them, so the agent comes back wherever you unlock."
      onClose={onClose}
    >
      <FileButton
        look="primary"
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
