import { LRUCache } from "lru-cache";
import { getChainId } from "viem/actions";
import { explain, isUnreachable } from "@/lib/network/errors";
import { remoteEndpoint } from "@/lib/network/http-endpoint";
import { endpointTransport } from "@/lib/network/json-rpc";
import { connectLedger, readHead } from "@/lib/network/network";
import { startingBy } from "@/lib/network/sepolia";
import type { ZeroG, ZeroGOptions } from "@/lib/network/zerog/storage";
import { BlobKeeper } from "../blobs/keeper";
import { databaseTill } from "../blobs/payments";
import type { Database } from "../database";
import { type Logger, reporter } from "../logger";
import { Rounds } from "../rounds";
import type { Settings } from "../settings";
import type { Backing } from "./backing";
import type { PublicNetwork } from "./choice";
import { joinBlobs } from "./joined";

/** The 0G check is cached, because a load balancer polls the console's health far more often. */
const CHECKED_EVERY_MS = 10_000;

/** Rejects unless the RPC responds with the network's chain id. */
export async function connectChain(
  { facts, rpcUrl }: PublicNetwork,
  { HERMES_RPC_URL: url = rpcUrl }: Settings,
): Promise<Omit<Backing, "blobs" | "checkBlobs">> {
  if (!url) throw new Error("The descriptor has no rpcUrl. Add one, or set HERMES_RPC_URL.");
  const rpc = remoteEndpoint(url);
  const ledger = connectLedger(facts, endpointTransport(rpc));
  const it = `The RPC at ${new URL(url).host}`;
  const mend = `Set HERMES_RPC_URL to one for ${facts.name}.`;
  const [chainId, head] = await Promise.all([getChainId(ledger.client), readHead(ledger)]).catch((error) => {
    throw new Error(
      `${it} ${isUnreachable(error) ? "does not answer." : `refused: ${explain(error)}`} ${mend}`,
    );
  });
  if (chainId !== facts.chainId)
    throw new Error(`${it} is on chain ${chainId}, not ${facts.chainId}. ${mend}`);
  return { ...ledger, facts: startingBy(facts, head), rpc };
}

/** A descriptor may point to another console's blob store, which is used unless 0G is configured. */
export const borrowedBlobsUrl = ({ blobsUrl }: PublicNetwork, settings: Settings): string | undefined =>
  (settings.ZEROG_PRIVATE_KEY ?? settings.ZEROG_INDEXER_URL) ? undefined : blobsUrl;

/** The 0G SDK is slow to load, so it is imported only when needed. */
export async function openZeroG(settings: Settings, tillOf?: ZeroGOptions["tillOf"]): Promise<ZeroG> {
  const { zeroGStorage } = await import("@/lib/network/zerog/storage");
  return zeroGStorage({
    rpcUrl: settings.ZEROG_RPC_URL,
    indexerUrl: settings.ZEROG_INDEXER_URL,
    privateKey: settings.ZEROG_PRIVATE_KEY,
    uploadMs: 1000 * settings.ZEROG_TIMEOUT,
    tillOf,
  });
}

type Place = { db: Database; settings: Settings; logger: Logger };

export async function openPublicNetwork(
  network: PublicNetwork,
  { db, settings, logger }: Place,
): Promise<Backing> {
  const chain = await connectChain(network, settings);
  // Pruned chain logs only cause a warning: tasks do not need them, and each client checks for itself.
  readHead(chain)
    .then((head) => chain.retention.check(chain, head))
    .then((missing) => missing && logger.warn(missing.message), reporter(logger, "chain"));
  const blobsUrl = borrowedBlobsUrl(network, settings);
  if (blobsUrl) return { ...chain, ...joinBlobs(blobsUrl, settings.HERMES_JOIN_TOKEN) };

  if (!settings.ZEROG_PRIVATE_KEY) logger.warn("ZEROG_PRIVATE_KEY is not set, so nothing can be sent.");
  const zeroG = await openZeroG(settings, (payer) => databaseTill(db, payer));
  const onError = reporter(logger, "storage");
  const blobs = new BlobKeeper(db, zeroG, { cacheBytes: 1e6 * settings.HERMES_CACHE_MB, onError });
  const rounds = new Rounds(onError);
  rounds.every(1000, () => blobs.tend());
  rounds.every(1000, () => blobs.trim());
  const checks = new LRUCache<"0G", Promise<void>>({
    max: 1,
    ttl: CHECKED_EVERY_MS,
    memoMethod: () => zeroG.check(),
  });
  // `stop` does not wait for an upload that is being resumed. The next start continues it.
  return { ...chain, blobs, checkBlobs: () => checks.memo("0G"), stop: async () => void rounds.stop() };
}
