import { useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { useConfig } from "wagmi";
import { getAccount, watchAccount } from "wagmi/actions";
import { type StoreApi, useStore } from "zustand";
import { useNetwork } from "@/components/shell/network-context";
import { requiredContext } from "@/components/ui/required-context";
import { createVault, type Vault } from "./vault";

const [VaultContext, useVaultStore] = requiredContext<StoreApi<Vault>>("The vault");

export const useVault = (): Vault => useStore(useVaultStore());

export function VaultProvider({ children }: { children: ReactNode }) {
  const config = useConfig();
  const queries = useQueryClient();
  const { descriptor } = useNetwork();
  const [vault] = useState(() => createVault(descriptor, () => queries.clear()));

  useEffect(() => {
    function onChange(account = getAccount(config), before = account): void {
      const { keyring, lock } = vault.getState();
      // A wallet that is only slow or locked when the page loads has not left.
      const left = before.status === "connected" && account.status === "disconnected";
      const switched = account.status === "connected" && account.address !== keyring?.wallet;
      if (keyring && (left || switched)) lock();
    }
    onChange();
    return watchAccount(config, { onChange });
  }, [config, vault]);

  return <VaultContext value={vault}>{children}</VaultContext>;
}
