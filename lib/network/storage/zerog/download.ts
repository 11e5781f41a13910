import { Downloader, type FileInfo, type Indexer, StorageNode } from "@0gfoundation/0g-ts-sdk";
import pLimit from "p-limit";
import { LIMITS } from "@/lib/protocol/limits";
import type { Root } from "@/lib/protocol/root";
import { assertMatchesRoot, BlobMissingError } from "../blobs";

/** Enforces the blob size limit, because the SDK downloads as many bytes as a node claims a file has. */
class SizeLimitedNode extends StorageNode {
  override async getFileInfo(root: string, needAvailable: boolean): Promise<FileInfo | null> {
    const info = await super.getFileInfo(root, needAvailable);
    if (info && !(info.tx.size <= LIMITS.blobBytes)) throw new Error("The blob is over the limit of 4 MiB.");
    return info;
  }
}

/** The SDK verifies no Merkle proof, so this checks the root itself and skips nodes that send wrong bytes. */
export async function downloadFromZeroG(
  indexer: Indexer,
  root: Root,
  signal: AbortSignal,
): Promise<Uint8Array> {
  const locations = await indexer.getFileLocations(root).catch((error: Error) => {
    if (/not found/i.test(error.message)) return [];
    throw error;
  });
  const nodesWithBlob: StorageNode[] = [];
  const mutex = pLimit(1);
  let found: Uint8Array | undefined;
  let lastError: unknown;

  async function fetchFrom(nodes: StorageNode[]): Promise<Uint8Array> {
    signal.throwIfAborted();
    if (found) return found;
    const [blob, error] = await new Downloader(nodes).downloadToBlob(root);
    if (error) throw error;
    const bytes = new Uint8Array(await blob.arrayBuffer());
    await assertMatchesRoot(bytes, root);
    found = bytes;
    return bytes;
  }

  /** Downloads from one node at a time, in the order that they respond, so a dead node delays nothing. */
  async function tryNode(url: string): Promise<Uint8Array> {
    const node = new SizeLimitedNode(url);
    if (!(await node.getFileInfo(root, true))?.finalized) throw new BlobMissingError();
    nodesWithBlob.push(node);
    return mutex(() => fetchFrom([node]));
  }

  const recordError = (error: unknown) => {
    if (!(error instanceof BlobMissingError)) lastError = error;
  };
  await Promise.any(locations.map(({ url }) => tryNode(url))).catch(({ errors }: AggregateError) =>
    errors.map(recordError),
  );
  // A large blob may be sharded, so that no single node has all of it.
  if (!found && locations.some(({ config }) => config.numShard > 1) && nodesWithBlob.length > 1) {
    for (const excluded of [undefined, ...nodesWithBlob])
      await fetchFrom(nodesWithBlob.filter((node) => node !== excluded)).catch(recordError);
  }
  if (found) return found;
  throw lastError ?? new BlobMissingError();
}
