import { type Indexer, MemData } from "@0gfoundation/0g-ts-sdk";
import { call } from "viem/actions";
import type { Root } from "@/lib/protocol/root";
import type { StorageFee, StorageFeePayer } from "./payer";

type UploadContext = { indexer: Indexer; rpcUrl: string; payer: StorageFeePayer };

type EthersSigner = Parameters<Indexer["newUploaderFromIndexerNodes"]>[1];

/** Resolves once the storage nodes report the blob as finalised. It resumes an interrupted upload. */
export async function uploadToZeroG(
  { indexer, rpcUrl, payer }: UploadContext,
  root: Root,
  bytes: Uint8Array,
  signal: AbortSignal,
): Promise<void> {
  // A minimal ethers signer. With a real one, the SDK would not wait for receipts and would race for nonces.
  const signer = {
    getAddress: async () => payer.account.address,
    call: async ({ to, data }: StorageFee) => (await call(payer.client, { to, data })).data ?? "0x",
    sendTransaction: async ({ to, data, value }: StorageFee) => ({
      hash: await payer.pay(root, { to, data, value }, signal),
    }),
  };
  const [uploader, setupError] = await indexer.newUploaderFromIndexerNodes(
    rpcUrl,
    signer as unknown as EthersSigner,
    1,
  );
  if (!uploader) throw setupError;
  try {
    const [{ rootHash }, error] = await uploader.uploadFile(new MemData(bytes), {
      skipTx: true,
      finalityRequired: true,
      // The SDK polls with no time-out, and throwing from this callback is the only way to stop it.
      onProgress: () => signal.throwIfAborted(),
    });
    if (error) throw error;
    if (rootHash !== root) throw new Error("It returned the wrong root for the blob.");
  } finally {
    uploader.provider.destroy();
  }
}
