import { type ReactNode, useEffect } from "react";
import { useConfig } from "wagmi";
import { getAccount, watchAccount } from "wagmi/actions";
import { type StoreApi, useStore } from "zustand";
import { createRequiredContext } from "@/components/ui/hooks/required-context";
import type { KeyVault } from "./vault";

export const [VaultContext, useVaultStore] = createRequiredContext<StoreApi<KeyVault>>("The vault");

export const useVault = (): KeyVault => useStore(useVaultStore());

export function VaultProvider({ vault, children }: { vault: StoreApi<KeyVault>; children: ReactNode }) {
  const config = useConfig();

  useEffect(() => {
    function onChange(account = getAccount(config), before = account): void {
      const { keyring, lock } = vault.getState();
      // Only a change from connected counts: on page load the wallet may just be slow or locked.
      const disconnected = before.status === "connected" && account.status === "disconnected";
      const switched = account.status === "connected" && account.address !== keyring?.wallet;
      if (keyring && (disconnected || switched)) lock();
    }
    onChange();
    return watchAccount(config, { onChange });
  }, [config, vault]);

  return <VaultContext value={vault}>{children}</VaultContext>;
}
