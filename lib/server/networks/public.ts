import { LRUCache } from "lru-cache";
import { getChainId } from "viem/actions";
import { formatError, isUnreachable } from "@/lib/network/errors";
import { createChainClient, readHeadNumber } from "@/lib/network/network";
import { createHttpEndpoint } from "@/lib/network/rpc/http-endpoint";
import { endpointTransport } from "@/lib/network/rpc/json-rpc";
import { withValidFromBlock } from "@/lib/network/sepolia";
import type { ZeroGOptions, ZeroGStorage } from "@/lib/network/storage/zerog/storage";
import { CachingBlobStore } from "../blobs/caching-store";
import { databasePaymentStore } from "../blobs/payments";
import { createErrorReporter, type Logger } from "../config/logger";
import type { ServerSettings } from "../config/settings";
import type { Database } from "../db/database";
import { PeriodicJobs } from "../jobs/periodic-jobs";
import type { PublicNetwork } from "./choice";
import { createRemoteBlobStore } from "./joined";
import type { NetworkProvider } from "./provider";

/** The 0G check is cached, because a load balancer polls the console's health far more often. */
const HEALTH_CACHE_MS = 10_000;

/** Rejects unless the RPC responds with the network's chain id. */
export async function connectPublicChain(
  { config, rpcUrl }: PublicNetwork,
  { HERMES_RPC_URL: url = rpcUrl }: ServerSettings,
): Promise<Omit<NetworkProvider, "blobs" | "checkBlobs">> {
  if (!url) throw new Error("The descriptor has no rpcUrl. Add one, or set HERMES_RPC_URL.");
  const rpc = createHttpEndpoint(url);
  const chain = createChainClient(config, endpointTransport(rpc));
  const subject = `The RPC at ${new URL(url).host}`;
  const advice = `Set HERMES_RPC_URL to one for ${config.name}.`;
  const [chainId, head] = await Promise.all([getChainId(chain.client), readHeadNumber(chain)]).catch(
    (error) => {
      throw new Error(
        `${subject} ${isUnreachable(error) ? "does not answer." : `refused: ${formatError(error)}`} ${advice}`,
      );
    },
  );
  if (chainId !== config.chainId)
    throw new Error(`${subject} is on chain ${chainId}, not ${config.chainId}. ${advice}`);
  return { ...chain, config: withValidFromBlock(config, head), rpc };
}

/** A descriptor may point to another console's blob store, which is used unless 0G is configured. */
export const remoteBlobsUrl = ({ blobsUrl }: PublicNetwork, settings: ServerSettings): string | undefined =>
  (settings.ZEROG_PRIVATE_KEY ?? settings.ZEROG_INDEXER_URL) ? undefined : blobsUrl;

/** The 0G SDK is slow to load, so it is imported only when needed. */
export async function openServerZeroG(
  settings: ServerSettings,
  createPaymentStore?: ZeroGOptions["createPaymentStore"],
): Promise<ZeroGStorage> {
  const { createZeroGStorage } = await import("@/lib/network/storage/zerog/storage");
  return createZeroGStorage({
    rpcUrl: settings.ZEROG_RPC_URL,
    indexerUrl: settings.ZEROG_INDEXER_URL,
    privateKey: settings.ZEROG_PRIVATE_KEY,
    uploadMs: 1000 * settings.ZEROG_TIMEOUT,
    createPaymentStore,
  });
}

type Dependencies = { db: Database; settings: ServerSettings; logger: Logger };

export async function openPublicNetwork(
  network: PublicNetwork,
  { db, settings, logger }: Dependencies,
): Promise<NetworkProvider> {
  const chain = await connectPublicChain(network, settings);
  // Pruned chain logs only cause a warning: tasks do not need them, and each client checks for itself.
  readHeadNumber(chain)
    .then((head) => chain.retention.check(chain, head))
    .then((missing) => missing && logger.warn(missing.message), createErrorReporter(logger, "chain"));
  const blobsUrl = remoteBlobsUrl(network, settings);
  if (blobsUrl) return { ...chain, ...createRemoteBlobStore(blobsUrl, settings.HERMES_JOIN_TOKEN) };

  if (!settings.ZEROG_PRIVATE_KEY) logger.warn("ZEROG_PRIVATE_KEY is not set, so nothing can be sent.");
  const zeroG = await openServerZeroG(settings, (payer) => databasePaymentStore(db, payer));
  const onError = createErrorReporter(logger, "storage");
  const blobs = new CachingBlobStore(db, zeroG, { cacheBytes: 1e6 * settings.HERMES_CACHE_MB, onError });
  const jobs = new PeriodicJobs(onError);
  jobs.every(1000, () => blobs.checkUploads());
  jobs.every(1000, () => blobs.evict());
  const memoMethod = () => zeroG.check();
  const checks = new LRUCache<"0G", Promise<void>>({ max: 1, ttl: HEALTH_CACHE_MS, memoMethod });
  // `stop` does not wait for an upload that is being resumed. The next start continues it.
  return {
    ...chain,
    blobs,
    readSectorPrice: zeroG.readSectorPrice,
    checkBlobs: () => checks.memo("0G"),
    stop: async () => void jobs.stop(),
  };
}
