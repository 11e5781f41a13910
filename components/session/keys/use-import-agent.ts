import { allIdentityKeys } from "@/lib/client/agent";
import { importIdentity } from "@/lib/client/agents/import";
import { createConnectedAgent } from "@/lib/client/chain/connection";
import { mergeIdentities } from "@/lib/client/identity/identities";
import { defaultPolicyChange } from "@/lib/client/settings/changes";
import { createKeySigner } from "@/lib/network/rpc/signer";
import type { KeyFile } from "@/lib/protocol/key-file";
import { useSession } from "../unlocked-session";

/** Returns a function that adds a key file's agent to the wallet's agents, on every device. */
export function useImportAgent(): (file: KeyFile) => Promise<void> {
  const session = useSession();
  const { network, wallet, session: consoleSession, settings, keyring, agentList } = session;
  return async (file) => {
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
  };
}
