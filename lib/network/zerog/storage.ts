import { setTimeout as sleep } from "node:timers/promises";
import { Indexer } from "@0gfoundation/0g-ts-sdk";
import { type Address, createClient, type Hex, withTimeout } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { getBalance } from "viem/actions";
import { type Root, rootOf } from "@/lib/protocol/root";
import { BlobMissingError, StorageError } from "../blobs";
import { explain, isUnreachable } from "../errors";
import { remoteEndpoint } from "../http-endpoint";
import { endpointTransport } from "../json-rpc";
import type { BlobStore } from "../network";
import { secretsIn, withoutSecrets } from "../secrets";
import { download } from "./download";
import { Payer, UnpaidError } from "./payer";
import { quietly } from "./quiet";
import { memoryTill, type Till } from "./till";
import { upload } from "./upload";

export type ZeroGOptions = {
  /** Both default to the testnet's. */
  rpcUrl?: string;
  indexerUrl?: string;
  /** Without it, nothing can be uploaded. */
  privateKey?: Hex;
  /** Set this if several processes share the account, or if payments must survive a restart. */
  tillOf?(payer: Address): Till;
  uploadMs?: number;
};

export type ZeroG = BlobStore & {
  /** Rejects unless the indexer names a storage node, and that node answers. */
  check(): Promise<void>;
  readPayer(): Promise<{ address: Address; balance: bigint } | undefined>;
};

const UPLOAD_MS = 180_000;
const DOWNLOAD_MS = 20_000;
const CHECK_MS = 5000;
const UPLOAD_ATTEMPTS = 3;

/** A blob store on 0G's SDK. Every call has a time-out, and every root is verified. */
export function zeroGStorage({
  rpcUrl = "https://evmrpc-testnet.0g.ai",
  indexerUrl = "https://indexer-storage-testnet-turbo.0g.ai",
  privateKey,
  tillOf = memoryTill,
  uploadMs = UPLOAD_MS,
}: ZeroGOptions): ZeroG {
  const indexer = new Indexer(indexerUrl);
  const client = createClient({ transport: endpointTransport(remoteEndpoint(rpcUrl)) });
  const account = privateKey && privateKeyToAccount(privateKey);
  const payer = account && new Payer(client, account, tillOf(account.address));
  const secrets = [rpcUrl, indexerUrl].flatMap(secretsIn);
  const uploads = new Map<Root, Promise<void>>();

  async function within<T>(ms: number, late: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const control = new AbortController();
    const errorInstance = new StorageError(`0G Storage ${late}`, { timedOut: true });
    try {
      return await withTimeout(() => quietly(() => work(control.signal)), { timeout: ms, errorInstance });
    } catch (error) {
      if (error instanceof BlobMissingError || error === errorInstance) throw error;
      const why = isUnreachable(error) ? "Its chain cannot be reached." : explain(error);
      throw new StorageError(`0G Storage failed. ${withoutSecrets(why, secrets).slice(0, 300)}`);
    } finally {
      control.abort();
    }
  }

  async function persist(root: Root, bytes: Uint8Array, signal: AbortSignal): Promise<void> {
    if (!payer) throw new Error("There is no account to pay for uploads. Set ZEROG_PRIVATE_KEY.");
    for (let attempt = 1; ; attempt++) {
      try {
        return await upload({ indexer, rpcUrl, payer }, root, bytes, signal);
      } catch (error) {
        // The SDK's errors do not say whether they are transient, and a retry costs no second fee.
        if (error instanceof UnpaidError || attempt === UPLOAD_ATTEMPTS) throw error;
        await sleep(500 * attempt, undefined, { signal });
      }
    }
  }

  return {
    async upload(bytes) {
      const root = rootOf(bytes);
      const late = `did not finish the upload in ${uploadMs / 1000} s. It can be resumed without paying again.`;
      const running =
        uploads.get(root) ??
        within(uploadMs, late, (signal) => persist(root, bytes, signal)).finally(() => uploads.delete(root));
      uploads.set(root, running);
      await running;
      return root;
    },
    download: (root) =>
      within(DOWNLOAD_MS, "took too long to answer.", (signal) => download(indexer, root, signal)),
    check: () =>
      within(CHECK_MS, "does not answer.", async () => {
        const [[node], error] = await indexer.selectNodes(1);
        if (!(await node?.getStatus())) throw error ?? new Error("Its storage node returned no status.");
      }),
    readPayer: async () =>
      account && {
        address: account.address,
        balance: await within(CHECK_MS, "does not answer.", () => getBalance(client, account)),
      },
  };
}
