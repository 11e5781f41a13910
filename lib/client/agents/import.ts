import { sameAddress } from "@/lib/network/ens/names";
import type { Network } from "@/lib/network/network";
import { createKeySigner, type Signer } from "@/lib/network/rpc/signer";
import { KeyError } from "@/lib/protocol/errors";
import type { KeyFile } from "@/lib/protocol/key-file";
import type { Identity } from "../agent";
import { getPinnedReader } from "../chain/chain-reader";
import { keyFileToIdentity } from "../identity/key-file";
import { findKeyVersion } from "../identity/keys/key-versions";

/** The identity in a key file, updated to the key that its name now publishes. */
export async function importIdentity(network: Network, wallet: Signer, file: KeyFile): Promise<Identity> {
  const saved = keyFileToIdentity(file);
  const { name, address, privateKey, keys } = saved;
  if (!privateKey && !sameAddress(address, wallet.address)) {
    const message = `This key file has no privateKey. Connect the wallet ${address}, which signs for ${name}.`;
    throw new KeyError("READ_ONLY", message);
  }
  const reader = await getPinnedReader(network);
  const published = await reader.records(name);
  if (!published.publicKey)
    throw new KeyError("NOT_REGISTERED", `${name} has not published its keys on this network.`);
  if (sameAddress(published.address, address)) {
    if (published.publicKey === keys.publicKey) return saved;
    const signer = privateKey ? createKeySigner(network, privateKey) : wallet;
    const current = await findKeyVersion(reader, { signer, name, saved }, published.publicKey);
    if (current) return current;
  }
  throw new KeyError("KEYS_ROTATED", `${name} has moved to other keys since this file was saved.`);
}
