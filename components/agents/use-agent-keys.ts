import { useStore } from "zustand";
import { useChainQuery } from "@/components/session/hooks/use-chain-query";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { useSession } from "@/components/session/unlocked-session";
import { saveTextFile } from "@/components/ui/files";
import type { Agent } from "@/lib/client/agent";
import { canRotateToSeed } from "@/lib/client/agents/rotation/next-keys";
import { isImportedIdentity } from "@/lib/client/identity/identities";
import { identityToKeyFile } from "@/lib/client/identity/key-file";
import { getPolicy } from "@/lib/client/settings/settings";
import { formatSecretFile } from "@/lib/protocol/secret-file";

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
    async read({ chain }) {
      const canMove = await Promise.all(imported.map((each) => canRotateToSeed(chain, wallet.address, each)));
      return imported.flatMap(({ name }, index) => (canMove[index] ? name : []));
    },
  });
  return imported.length === 0 ? [] : data;
}

export const useHasQueuedKeyChange = (name: string): boolean =>
  useStore(useSession().records.state, ({ jobs }) =>
    jobs.some(({ write }) => write.kind === "keys" && write.agents.includes(name)),
  );
