import type { KeyFile } from "@/lib/protocol/key-file";
import type { Identity } from "../agent";

export function keyFileToIdentity(file: KeyFile): Identity {
  const { ensName: name, address, x25519: keys, keyVersion, privateKey } = file;
  const { formerKeys = [], formerAddresses = [] } = file;
  return { name, address, keys, keyVersion, privateKey, formerKeys, formerAddresses };
}

export function identityToKeyFile(identity: Identity): KeyFile {
  const { name, address, keys, keyVersion = 1, privateKey, formerKeys, formerAddresses } = identity;
  return {
    ensName: name,
    address,
    keyVersion,
    x25519: keys,
    ...(privateKey && { privateKey }),
    ...(formerKeys.length > 0 && { formerKeys }),
    ...(formerAddresses.length > 0 && { formerAddresses }),
  };
}
