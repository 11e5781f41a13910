import { type LocalAccount, privateKeyToAccount, toAccount } from "viem/accounts";
import type { KeyFile } from "@/lib/protocol/key-file";
import { hasKeys, Keystore } from "./keystore";

export function openKeystore(source: string | KeyFile): { keystore: Keystore; file: KeyFile } {
  const keystore = new Keystore(source);
  if (!hasKeys(keystore.contents)) throw new Error(`There is no key file at ${source}.`);
  return { keystore, file: keystore.contents };
}

/** The file's account. Without a `privateKey` it can read, and says so when it is asked to sign. */
export function accountOf({ privateKey, address }: KeyFile): LocalAccount {
  if (privateKey) return privateKeyToAccount(privateKey);
  const refuse = () =>
    Promise.reject(new Error("This key file has no privateKey, so it can read but not send."));
  return toAccount({ address, signMessage: refuse, signTransaction: refuse, signTypedData: refuse });
}
