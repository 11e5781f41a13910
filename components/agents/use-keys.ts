import { useStore } from "zustand";
import { useChainQuery } from "@/components/chain/use-chain";
import { useSession } from "@/components/keys/desk";
import { useAllSettings } from "@/components/keys/use-settings";
import { saveTextFile } from "@/components/ui/files";
import type { Agent } from "@/lib/client/agent";
import { canRotateToSeed } from "@/lib/client/fleet/next-keys";
import { identityToKeyFile } from "@/lib/client/key-file";
import { isImportedIdentity } from "@/lib/client/keys/identities";
import { getPolicy } from "@/lib/client/settings/settings";
import { formatSecretFile } from "@/lib/protocol/saved-file";

export function useExportKeyFile({ identity }: Agent): () => void {
  const { url } = useSession();
  const settings = useAllSettings()[identity.name];
  return () =>
    saveTextFile(
      `${identity.name}.key.json`,
      formatSecretFile({ ...identityToKeyFile(identity), policy: settings && getPolicy(settings), url }),
    );
}

/** The imported agents that a rotation would move to keys from the wallet's seed. `undefined` if loading. */
export function useAgentsMovableToSeed(): string[] | undefined {
  const { wallet, keyring } = useSession();
  const imported = keyring.identities.filter(isImportedIdentity);
  const { data } = useChainQuery({
    key: ["movable", imported.map(({ name }) => name)],
    async read({ chain: ledger }) {
      const canMove = await Promise.all(
        imported.map((identity) => canRotateToSeed(ledger, wallet.address, identity)),
      );
      return imported.flatMap(({ name }, index) => (canMove[index] ? name : []));
    },
  });
  return imported.length === 0 ? [] : data;
}

export const useHasQueuedKeyChange = (name: string): boolean =>
  useStore(useSession().records.state, ({ jobs }) =>
    jobs.some(({ write }) => write.kind === "keys" && write.agents.includes(name)),
  );
