import { connectToConsole } from "@/lib/client/chain/connection";
import type { BlobStore, Network } from "@/lib/network/network";
import { downloadBlob, uploadBlob } from "@/lib/network/storage/blobs";
import { encodeDocument } from "@/lib/protocol/document";
import { parseRoot, type Root } from "@/lib/protocol/root";
import { type BlobStorage, createBlobStorage } from "../blob-storage";
import { parseStorageConfig } from "../connect";
import { openZeroG } from "../platform";
import type { HermesConfig } from "../types";

/** Blobs on 0G Storage (Node only) or, given `{ url }`, on a console. Every root is checked. */
export class ZeroGStorage implements BlobStorage {
  readonly uploadBlob: BlobStorage["uploadBlob"];
  readonly downloadBlob: BlobStorage["downloadBlob"];
  readonly resolveCreator?: BlobStorage["resolveCreator"];

  constructor(config: HermesConfig["storage"]) {
    const parsed = parseStorageConfig(config);
    const storage = parsed.url === undefined ? onZeroG(parsed) : onConsole(parsed.url);
    this.uploadBlob = storage.uploadBlob;
    this.downloadBlob = storage.downloadBlob;
    this.resolveCreator = storage.resolveCreator;
  }
}

function onZeroG(options: Parameters<typeof openZeroG>[0]): BlobStorage {
  let store: Promise<BlobStore> | undefined;
  const open = () => (store ??= openZeroG(options));
  return {
    uploadBlob: async (bytes) => uploadBlob(await open(), bytes),
    downloadBlob: async (root) => downloadBlob(await open(), parseRoot("The blob's address", root)),
  };
}

function onConsole(url: string): BlobStorage {
  let network: Network | undefined;
  return createBlobStorage(async () => (network ??= (await connectToConsole(url)).network));
}

/** A program's own store is not trusted: use this with `uploadBlob` and `downloadBlob`, which check roots. */
export const toBlobStore = (storage: BlobStorage): BlobStore => ({
  upload: async (bytes) => parseRoot("What uploadBlob returns", await storage.uploadBlob(bytes)),
  download: (root) => storage.downloadBlob(root),
});

export const uploadDocument = async (storage: BlobStorage, document: object): Promise<Root> =>
  uploadBlob(toBlobStore(storage), encodeDocument(document));
