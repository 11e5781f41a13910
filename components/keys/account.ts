import type { StoreApi } from "zustand";
import type { Identity } from "@/lib/client/agent";
import type { ConsoleLink } from "@/lib/client/console";
import { type Keyring, withIdentity } from "@/lib/client/keys/keyring";
import type { Account } from "@/lib/client/records/account";
import { keySigner, type Signer } from "@/lib/network/signer";
import type { Vault } from "./vault";

export type VaultAccount = Account & {
  link: ConsoleLink;
  keyring(): Keyring;
  update(change: (keyring: Keyring) => Keyring): void;
};

/** Gives background jobs access to the vault. After Lock or a wallet change, updates are ignored. */
export function vaultAccount(vault: StoreApi<Vault>, link: ConsoleLink, wallet: Signer): VaultAccount {
  const isOpen = () => vault.getState().session === link.session;
  let last = vault.getState().keyring;

  function keyring(): Keyring {
    if (isOpen()) last = vault.getState().keyring;
    if (!last) throw new Error("The keys are locked.");
    return last;
  }

  function update(change: (keyring: Keyring) => Keyring): void {
    if (isOpen()) vault.getState().update(change);
  }

  return {
    link,
    wallet,
    keyring,
    update,
    identities: () => keyring().identities,
    signerOf: ({ privateKey }: Identity) => (privateKey ? keySigner(link.network, privateKey) : wallet),
    keep: (identities) => update((current) => identities.reduce(withIdentity, current)),
  };
}
