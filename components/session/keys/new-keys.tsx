import { useStore } from "zustand";
import { RetryButton } from "@/components/ui/action-button";
import { Button } from "@/components/ui/button";
import { type AsyncAction, useAction } from "@/components/ui/hooks/use-action";
import { formatNameList } from "@/components/ui/name";
import { ErrorNotice, Notice } from "@/components/ui/notice";
import type { Agent } from "@/lib/client/agent";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { SeedRetiredError } from "@/lib/client/identity/agent-list-sync";
import { addIdentityToKeyring, syncReplacedSeed } from "@/lib/client/identity/keyring";
import { findLatestKeys } from "@/lib/client/identity/keys/latest-keys";
import { formatError, isUserRejection } from "@/lib/network/errors";
import { useVault } from "../state/vault-context";
import { useSession } from "../unlocked-session";
import { readAgentList } from "./read-agent-list";

/** After a rotation on another device, asks the wallet for `agent`'s new keys or for the new seed. */
export function useDeriveNewKeys(agent?: Agent): AsyncAction<void> {
  const { network, wallet, keyring } = useSession();
  const { update } = useVault();
  return useAction(async () => {
    if (agent && !agent.identity.privateKey && !agent.identity.origin) {
      const reader = await getPinnedReader(network);
      const identity = await findLatestKeys(reader, keyring, agent, { mayPrompt: true });
      update((current) => addIdentityToKeyring(current, identity));
    } else if (keyring.source === "signature") {
      update(await syncReplacedSeed(network, wallet, keyring, readAgentList));
    }
  });
}

/** Warns when the agent list cannot be loaded or saved, or when this device's seed is retired. */
export function AgentListNotice({ className }: { className?: string }) {
  const { keyring, agentList, agentListState } = useSession();
  const { lock } = useVault();
  const { loaded, unsaved, imported, durable, error } = useStore(agentListState);

  const newKeys = useDeriveNewKeys();
  if (!error) return null;
  if (error instanceof SeedRetiredError) {
    const needsFile = keyring.source === "recovery";
    const action = (
      <Button size="small" disabled={newKeys.pending} onClick={needsFile ? lock : () => newKeys.run()}>
        {needsFile ? "Lock" : "Get the new keys"}
      </Button>
    );
    return (
      <>
        <Notice tone="warn" {...{ action, className }}>
          All keys were replaced on another device, and this one still has the old ones.
          {needsFile && " Lock, and open the new recovery file."}
          {unsaved.length > 0 &&
            ` Until then, the change to ${formatNameList(unsaved)} is on this device only.`}
        </Notice>
        <ErrorNotice error={!isUserRejection(newKeys.error) && newKeys.error} className={className} />
      </>
    );
  }
  if (loaded && unsaved.length === 0) return null;
  const action = <RetryButton onRetry={() => agentList.refresh()} />;
  const what = unsaved.every((name) => imported.includes(name)) ? "The import of" : "A change to";
  return (
    <Notice tone="warn" {...{ action, className }}>
      {unsaved.length === 0
        ? `Agents that you imported could not be loaded, so some may be missing. ${formatError(error)}`
        : `${what} ${formatNameList(unsaved)} is not saved yet, so your other devices do not have it. ${formatError(error)} ${
            durable
              ? "It is kept here, and saved as soon as it can be."
              : "This browser cannot store it either, so keep the key file."
          }`}
    </Notice>
  );
}
