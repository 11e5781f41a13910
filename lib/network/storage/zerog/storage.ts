import { Indexer } from "@0gfoundation/0g-ts-sdk";
import { type Address, createClient, type Hex, parseAbi } from "viem";
import { privateKeyToAccount } from "viem/accounts";
import { getBalance, readContract } from "viem/actions";
import { computeRootAsync, type Root } from "@/lib/protocol/root";
import { formatError, isUnreachable } from "../../errors";
import type { BlobStore } from "../../network";
import { withRetry } from "../../retry";
import { createHttpEndpoint } from "../../rpc/http-endpoint";
import { endpointTransport } from "../../rpc/json-rpc";
import { findUrlSecrets, redactUrlSecrets } from "../../rpc/url-secrets";
import { withTimeout } from "../../timeout";
import { BlobMissingError, StorageError } from "../blobs";
import { downloadFromZeroG } from "./download";
import { withMutedLogs } from "./mute-logs";
import { FeePaymentError, StorageFeePayer } from "./payer";
import { createMemoryPaymentStore, type PaymentStore } from "./payment-store";
import { uploadToZeroG } from "./upload";

export type ZeroGOptions = {
  /** Both default to the testnet's. */
  rpcUrl?: string;
  indexerUrl?: string;
  /** Without it, nothing can be uploaded. */
  privateKey?: Hex;
  /** Set this if several processes share the account, or if payments must survive a restart. */
  createPaymentStore?(payer: Address): PaymentStore;
  uploadMs?: number;
};

export type ZeroGStorage = BlobStore & {
  /** Rejects unless the indexer names a storage node, and that node answers. */
  check(): Promise<void>;
  /** The fee for 256 bytes, in wei. */
  readSectorPrice(): Promise<bigint>;
  readPayer(): Promise<{ address: Address; balance: bigint } | undefined>;
};

const PRICE_ABI = parseAbi([
  "function market() view returns (address)",
  "function pricePerSector() view returns (uint256)",
]);

const UPLOAD_TIMEOUT_MS = 180_000;
const DOWNLOAD_TIMEOUT_MS = 20_000;
const CHECK_TIMEOUT_MS = 5000;

/** A blob store on 0G's SDK. Every call has a time-out, and every root is verified. */
export function createZeroGStorage({
  rpcUrl = "https://evmrpc-testnet.0g.ai",
  indexerUrl = "https://indexer-storage-testnet-turbo.0g.ai",
  privateKey,
  createPaymentStore = createMemoryPaymentStore,
  uploadMs = UPLOAD_TIMEOUT_MS,
}: ZeroGOptions): ZeroGStorage {
  const indexer = new Indexer(indexerUrl);
  const client = createClient({ transport: endpointTransport(createHttpEndpoint(rpcUrl)) });
  const account = privateKey && privateKeyToAccount(privateKey);
  const payer = account && new StorageFeePayer(client, account, createPaymentStore(account.address));
  const secrets = [rpcUrl, indexerUrl].flatMap(findUrlSecrets);
  const uploads = new Map<Root, Promise<void>>();

  async function runWithTimeout<T>(
    ms: number,
    timeoutMessage: string,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const control = new AbortController();
    const timedOut = new StorageError(`0G Storage ${timeoutMessage}`, { timedOut: true });
    try {
      const working = withMutedLogs(() => work(control.signal));
      return await withTimeout(ms, working, timedOut);
    } catch (error) {
      if (error instanceof BlobMissingError || error === timedOut) throw error;
      const reason = isUnreachable(error) ? "Its chain cannot be reached." : formatError(error);
      throw new StorageError(`0G Storage failed. ${redactUrlSecrets(reason, secrets).slice(0, 300)}`);
    } finally {
      control.abort();
    }
  }

  async function uploadWithRetry(root: Root, bytes: Uint8Array, signal: AbortSignal): Promise<void> {
    if (!payer) throw new Error("There is no account to pay for uploads. Set ZEROG_PRIVATE_KEY.");
    return withRetry(() => uploadToZeroG({ indexer, rpcUrl, payer }, root, bytes, signal), {
      backoff: { firstMs: 500, maxMs: 1000 },
      retryCount: 2,
      // The SDK's errors do not say whether they are transient, and a retry costs no second fee.
      shouldRetry: (error) => !(error instanceof FeePaymentError),
      signal,
    });
  }

  return {
    async upload(bytes) {
      const root = await computeRootAsync(bytes);
      const tooSlow = `did not finish the upload in ${uploadMs / 1000} s. It can be resumed without paying again.`;
      const upload = (signal: AbortSignal) => uploadWithRetry(root, bytes, signal);
      const running =
        uploads.get(root) ?? runWithTimeout(uploadMs, tooSlow, upload).finally(() => uploads.delete(root));
      uploads.set(root, running);
      await running;
      return root;
    },
    download: (root) =>
      runWithTimeout(DOWNLOAD_TIMEOUT_MS, "took too long to answer.", (signal) =>
        downloadFromZeroG(indexer, root, signal),
      ),
    check: () =>
      runWithTimeout(CHECK_TIMEOUT_MS, "does not answer.", async () => {
        const [[node], error] = await indexer.selectNodes(1);
        if (!(await node?.getStatus())) throw error ?? new Error("Its storage node returned no status.");
      }),
    readSectorPrice: () =>
      runWithTimeout(CHECK_TIMEOUT_MS, "does not answer.", async () => {
        const [[node], error] = await indexer.selectNodes(1);
        const flow = (await node?.getStatus())?.networkIdentity.flowAddress;
        if (!flow) throw error ?? new Error("Its storage node returned no status.");
        const market = await readContract(client, {
          address: flow as Address,
          abi: PRICE_ABI,
          functionName: "market",
        });
        return readContract(client, { address: market, abi: PRICE_ABI, functionName: "pricePerSector" });
      }),
    readPayer: async () =>
      account && {
        address: account.address,
        balance: await runWithTimeout(CHECK_TIMEOUT_MS, "does not answer.", () =>
          getBalance(client, account),
        ),
      },
  };
}
