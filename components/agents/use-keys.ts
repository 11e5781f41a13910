import { useStore } from "zustand";
import { useChain } from "@/components/chain/use-chain";
import { useDesk } from "@/components/keys/desk";
import { useAllSettings } from "@/components/keys/use-settings";
import { saveTextFile } from "@/components/ui/files";
import type { Agent } from "@/lib/client/agent";
import { mayMoveToSeed } from "@/lib/client/fleet/next-keys";
import { keyFileOf } from "@/lib/client/key-file";
import { isImported } from "@/lib/client/keys/identities";
import { policyOf } from "@/lib/client/settings/settings";
import { formatSavedFile } from "@/lib/protocol/saved-file";

export function useExportKeyFile({ identity }: Agent): () => void {
  const { url } = useDesk();
  const settings = useAllSettings()[identity.name];
  return () =>
    saveTextFile(
      `${identity.name}.key.json`,
      formatSavedFile({ ...keyFileOf(identity), policy: settings && policyOf(settings), url }),
    );
}

/** The imported agents that a rotation would move to keys from the wallet's seed. `undefined` if loading. */
export function useMovableToSeed(): string[] | undefined {
  const { wallet, keyring } = useDesk();
  const imported = keyring.identities.filter(isImported);
  const { data } = useChain({
    key: ["movable", imported.map(({ name }) => name)],
    async read({ ledger }) {
      const may = await Promise.all(
        imported.map((identity) => mayMoveToSeed(ledger, wallet.address, identity)),
      );
      return imported.flatMap(({ name }, index) => (may[index] ? name : []));
    },
  });
  return imported.length === 0 ? [] : data;
}

export const useIsChangingKeys = (name: string): boolean =>
  useStore(useDesk().records.state, ({ jobs }) =>
    jobs.some(({ write }) => write.kind === "keys" && write.agents.includes(name)),
  );
