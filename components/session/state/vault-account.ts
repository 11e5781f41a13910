import type { StoreApi } from "zustand";
import type { Identity } from "@/lib/client/agent";
import type { ConsoleConnection } from "@/lib/client/chain/connection";
import { addIdentityToKeyring, type Keyring } from "@/lib/client/identity/keyring";
import { createKeySigner, type Signer } from "@/lib/network/rpc/signer";
import type { KeyVault } from "./vault";

export type VaultWriterAccount = ReturnType<typeof createVaultWriterAccount>;

/** Gives background jobs access to the vault. After Lock or a wallet change, updates are ignored. */
export function createVaultWriterAccount(vault: StoreApi<KeyVault>, link: ConsoleConnection, wallet: Signer) {
  const isUnlocked = () => vault.getState().consoleSession === link.session;
  let lastKeyring = vault.getState().keyring;

  function keyring(): Keyring {
    if (isUnlocked()) lastKeyring = vault.getState().keyring;
    if (!lastKeyring) throw new Error("The keys are locked.");
    return lastKeyring;
  }

  function update(change: (keyring: Keyring) => Keyring): void {
    if (isUnlocked()) vault.getState().update(change);
  }

  return {
    link,
    wallet,
    keyring,
    update,
    identities: () => keyring().identities,
    signerOf: ({ privateKey }: Identity) => (privateKey ? createKeySigner(link.network, privateKey) : wallet),
    saveIdentities: (identities: Identity[]) =>
      update((current) => identities.reduce(addIdentityToKeyring, current)),
  };
}
