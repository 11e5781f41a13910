import { type Indexer, MemData } from "@0gfoundation/0g-ts-sdk";
import { call } from "viem/actions";
import type { Root } from "@/lib/protocol/root";
import type { Fee, Payer } from "./payer";

type Route = { indexer: Indexer; rpcUrl: string; payer: Payer };

type EthersSigner = Parameters<Indexer["newUploaderFromIndexerNodes"]>[1];

/** Resolves once the storage nodes call the blob final. It takes up an earlier attempt where that stopped. */
export async function upload(
  { indexer, rpcUrl, payer }: Route,
  root: Root,
  bytes: Uint8Array,
  signal: AbortSignal,
): Promise<void> {
  // As much of a signer as the SDK uses. By itself it would wait for no receipt, and race for nonces.
  const signer = {
    getAddress: async () => payer.account.address,
    call: async ({ to, data }: Fee) => (await call(payer.client, { to, data })).data ?? "0x",
    sendTransaction: async ({ to, data, value }: Fee) => ({
      hash: await payer.pay(root, { to, data, value }, signal),
    }),
  };
  const [uploader, unready] = await indexer.newUploaderFromIndexerNodes(
    rpcUrl,
    signer as unknown as EthersSigner,
    1,
  );
  if (!uploader) throw unready;
  try {
    const [{ rootHash }, error] = await uploader.uploadFile(new MemData(bytes), {
      skipTx: true,
      finalityRequired: true,
      // Its polling has no deadline of its own, and this is the one place from which it can be ended.
      onProgress: () => signal.throwIfAborted(),
    });
    if (error) throw error;
    if (rootHash !== root) throw new Error("It filed the blob under another root.");
  } finally {
    uploader.provider.destroy();
  }
}
