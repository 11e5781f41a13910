import { type Address, bytesToHex, getAddress, hexToBytes, keccak256, stringToHex } from "viem";
import type { Root } from "@/lib/protocol/root";
import type { SyncCache } from "../cache/cache";

/** Who signed the document with a root. That never changes, and a large document takes long to hash again. */
export type SignerCache = {
  load(root: Root): Promise<Address | undefined>;
  save(root: Root, signer: Address): Promise<void>;
};

/** No blob has this root, because a root is a hash of 64 or 256 bytes. */
const keyOf = (root: Root): Root => keccak256(stringToHex(`signer of ${root}`));

export const createSignerCache = (cache: SyncCache): SignerCache => ({
  async load(root) {
    const bytes = await cache.loadBlob(keyOf(root)).catch(() => undefined);
    return bytes?.length === 20 ? getAddress(bytesToHex(bytes)) : undefined;
  },
  save: (root, signer) => cache.saveBlob(keyOf(root), hexToBytes(signer)).catch(() => {}),
});
