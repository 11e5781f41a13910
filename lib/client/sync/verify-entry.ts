import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { Address } from "viem";
import { afterThisTick } from "#tick";
import { formatError, isRetryable } from "@/lib/network/errors";
import type { BlobStore } from "@/lib/network/network";
import { backoffDelay } from "@/lib/network/retry";
import { assertMatchesRoot } from "@/lib/network/storage/blobs";
import { withTimeout } from "@/lib/network/timeout";
import { parseSignedEnvelope } from "@/lib/protocol/envelope";
import { InvalidDocumentError } from "@/lib/protocol/invalid-document-error";
import type { SyncVerdict } from "../cache/entry";
import type { PinnedReader } from "../chain/pinned-reader";
import type { DueCheck } from "./check-order";
import type { InboxSource } from "./source";

const CHECK_TIMEOUT_MS = 90_000;
/** Beyond this rank, an account's pointers to missing blobs get a longer back-off. */
const FLOOD_THRESHOLD = 16;

/** The name that each account last sent for. It is only a guess at what to fetch, and proves nothing. */
const lastSenders = new LRUCache<Address, string>({ max: 1000 });

type CheckContext = { blobs: BlobStore; reader: PinnedReader; now(): number; onDownloaded(): void };

/** Downloads and verifies a pending entry. It never rejects: a failure is returned as a verdict. */
export async function verifyCacheEntry(
  { blobs, reader, now, onDownloaded }: CheckContext,
  { owner: { source }, entry: { pointer, verdict }, rank }: DueCheck<{ source: InboxSource }>,
): Promise<SyncVerdict> {
  let downloaded = false;
  const { retention } = reader.chain;
  async function verify(): ReturnType<InboxSource["verify"]> {
    const likelySender = pointer.block === reader.head && lastSenders.get(pointer.appender);
    // Someone waits for a message this new, so its sender's records are read while it downloads.
    if (likelySender) reader.checkSender(likelySender, pointer, () => {}).catch(() => {});
    const blob = await blobs.download(pointer.root);
    onDownloaded();
    const signed = await runTimeSliced(async () => {
      await assertMatchesRoot(blob, pointer.root);
      downloaded = true;
      return parseSignedEnvelope(blob);
    });
    return source.verify(signed, pointer, reader).catch((error: unknown) => {
      // The key or biome version that makes the message valid may be in a log that the provider pruned.
      if (!(error instanceof InvalidDocumentError) || !retention.missing) throw error;
      throw new Error("It cannot be checked until the RPC provider serves old logs.", { cause: error });
    });
  }
  try {
    const timedOut = new Error("The network took too long to answer.");
    const proof = await withTimeout(CHECK_TIMEOUT_MS, verify(), timedOut);
    if (proof) lastSenders.set(pointer.appender, proof.envelope.from);
    return proof ? { state: "verified", ...proof } : { state: "unrelated" };
  } catch (error) {
    if (error instanceof InvalidDocumentError) {
      if (pointer.node !== source.node) return { state: "unrelated" };
      return { state: "refused", reason: error.reason, detail: error.message };
    }
    const attempts = verdict.state === "pending" ? verdict.attempts : 0;
    const flooding = !downloaded && !isRetryable(error) && rank > FLOOD_THRESHOLD;
    const retryAt = now() + backoffDelay(attempts + (flooding ? Math.log2(rank) : 0));
    return { state: "pending", detail: formatError(error), attempts: attempts + 1, retryAt };
  }
}

const SLICE_MS = 20;

const mutex = pLimit(1);
let sliceEndsAt = 0;

/**
 * Runs CPU-bound work in call order, yielding to the event loop every `SLICE_MS`. Otherwise the network
 * responses that the newest messages need would wait behind the signature checks of all the older ones.
 */
function runTimeSliced<T>(work: () => T | Promise<T>): Promise<T> {
  return mutex(async () => {
    if (performance.now() > sliceEndsAt) {
      await new Promise<void>(afterThisTick);
      sliceEndsAt = performance.now() + SLICE_MS;
    }
    return work();
  });
}
