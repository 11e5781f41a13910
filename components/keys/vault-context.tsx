import { type ReactNode, useEffect } from "react";
import { useConfig } from "wagmi";
import { getAccount, watchAccount } from "wagmi/actions";
import { type StoreApi, useStore } from "zustand";
import { requiredContext } from "@/components/ui/required-context";
import type { Vault } from "./vault";

const [VaultContext, useVaultStore] = requiredContext<StoreApi<Vault>>("The vault");

export { useVaultStore };

export const useVault = (): Vault => useStore(useVaultStore());

export function VaultProvider({ vault, children }: { vault: StoreApi<Vault>; children: ReactNode }) {
  const config = useConfig();

  useEffect(() => {
    function onChange(account = getAccount(config), before = account): void {
      const { keyring, lock } = vault.getState();
      // Only a change from connected counts: on page load the wallet may just be slow or locked.
      const left = before.status === "connected" && account.status === "disconnected";
      const switched = account.status === "connected" && account.address !== keyring?.wallet;
      if (keyring && (left || switched)) lock();
    }
    onChange();
    return watchAccount(config, { onChange });
  }, [config, vault]);

  return <VaultContext value={vault}>{children}</VaultContext>;
}
