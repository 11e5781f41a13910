import { type Address, bytesToHex, getAddress, hexToBytes } from "viem";
import type { Root } from "@/lib/protocol/root";
import type { SyncCache } from "../cache/cache";

/** Who signed the document with a root. That never changes, and a large document takes long to hash again. */
export type SignerCache = {
  load(root: Root): Promise<Address | undefined>;
  save(root: Root, signer: Address): Promise<void>;
};

/** A record can name any root, but never this key. */
const keyOf = (root: Root): Root => `${root}.signer`;

export const createSignerCache = (cache: SyncCache): SignerCache => ({
  async load(root) {
    const bytes = await cache.loadBlob(keyOf(root)).catch(() => undefined);
    return bytes?.length === 20 ? getAddress(bytesToHex(bytes)) : undefined;
  },
  save: (root, signer) => cache.saveBlob(keyOf(root), hexToBytes(signer)).catch(() => {}),
});
