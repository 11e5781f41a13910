import { FileKey } from "lucide-react";
import { useSession } from "@/components/session/unlocked-session";
import { Dialog } from "@/components/ui/dialog";
import { FileButton, readTextFile } from "@/components/ui/files";
import { useAction } from "@/components/ui/hooks/use-action";
import { ErrorNotice } from "@/components/ui/notice";
import { allIdentityKeys } from "@/lib/client/agent";
import { importIdentity } from "@/lib/client/agents/import";
import { createConnectedAgent } from "@/lib/client/chain/connection";
import { mergeIdentities } from "@/lib/client/identity/identities";
import { defaultPolicyChange } from "@/lib/client/settings/changes";
import { createKeySigner } from "@/lib/network/rpc/signer";
import { parseKeyFile } from "@/lib/protocol/key-file";

export function ImportAgentDialog({ onClose }: { onClose(): void }) {
  const session = useSession();
  const { network, wallet, session: consoleSession, settings, keyring, agentList } = session;
  const { run, error, pending } = useAction(async (upload: File) => {
    const file = parseKeyFile(await readTextFile(upload));
    const imported = await importIdentity(network, wallet, file);
    const existing = keyring.identities.find(({ name }) => name === imported.name);
    const identity = mergeIdentities(existing, imported);
    // Compare all the keys, because a file for a known agent may add an earlier key that this device lacks.
    if (existing && allIdentityKeys(identity).length === allIdentityKeys(existing).length)
      throw new Error(`${existing.name} is already one of your agents, and this file has no new keys.`);
    const signer = identity.privateKey ? createKeySigner(network, identity.privateKey) : wallet;
    const agent = createConnectedAgent(session, identity, signer);
    await consoleSession.signIn(signer);
    if (file.policy) await settings.change(agent, defaultPolicyChange(file.policy));
    const isSameKey = existing?.keys.publicKey === identity.keys.publicKey;
    await agentList.change(identity.name, {
      identity: isSameKey ? mergeIdentities(imported, existing) : identity,
    });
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
