import type { Address } from "viem";
import { readAgentRecords } from "@/lib/network/ens/records";
import type { Network } from "@/lib/network/network";
import { downloadBlob, uploadBlob } from "@/lib/network/storage/blobs";
import { parseRoot, type Root } from "@/lib/protocol/root";

/** Any store that addresses a blob by its 0G Storage root, which `computeRoot` gives. */
export type BlobStorage = {
  uploadBlob(bytes: Uint8Array): Promise<Root>;
  downloadBlob(root: Root): Promise<Uint8Array>;
  /** A name's current address. A store that has this lets manifests be verified with no further option. */
  resolveCreator?(name: string): Promise<Address | undefined>;
};

export const createBlobStorage = (connect: () => Promise<Network>): Required<BlobStorage> => ({
  uploadBlob: async (bytes) => uploadBlob((await connect()).blobs, bytes),
  downloadBlob: async (root) => downloadBlob((await connect()).blobs, parseRoot("The blob's address", root)),
  resolveCreator: async (name) => (await readAgentRecords(await connect(), name)).address,
});
