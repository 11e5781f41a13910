import { type LocalAccount, privateKeyToAccount, toAccount } from "viem/accounts";
import type { KeyFile } from "@/lib/protocol/key-file";
import { hasKeys, Keystore } from "./keystore";

export function openKeystore(source: string | KeyFile): { keystore: Keystore; file: KeyFile } {
  const keystore = new Keystore(source);
  if (!hasKeys(keystore.contents)) throw new Error(`There is no key file at ${source}.`);
  return { keystore, file: keystore.contents };
}

/** Without a `privateKey`, the account is read-only: every request to sign rejects. */
export function keyFileToAccount({ privateKey, address }: KeyFile): LocalAccount {
  if (privateKey) return privateKeyToAccount(privateKey);
  const rejectSigning = () =>
    Promise.reject(new Error("This key file has no privateKey, so it can read but not send."));
  return toAccount({
    address,
    signMessage: rejectSigning,
    signTransaction: rejectSigning,
    signTypedData: rejectSigning,
  });
}
