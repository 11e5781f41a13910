import { withTimeout } from "viem";
import { assertHasRoot } from "@/lib/network/blobs";
import { explain, mayPass } from "@/lib/network/errors";
import type { BlobStore } from "@/lib/network/network";
import { readEnvelope } from "@/lib/protocol/envelope";
import { Refusal } from "@/lib/protocol/refusal";
import type { Lookups } from "../lookups";
import type { Due } from "./check-order";
import type { Verdict } from "./entry";
import { retryDelay } from "./patience";
import { inSlices } from "./slices";
import type { Source } from "./source";

const CHECK_TIMEOUT_MS = 90_000;
/** Beyond this rank, an account's pointers to missing blobs get a longer back-off. */
const TOLERATED = 16;

type Means = { blobs: BlobStore; lookups: Lookups; now(): number };

/** Downloads and verifies a pending entry. It never rejects: a failure is returned as a verdict. */
export async function check(
  { blobs, lookups, now }: Means,
  { owner: { source }, entry: { pointer, verdict }, place }: Due<{ source: Source }>,
): Promise<Verdict> {
  let downloaded = false;
  const { retention } = lookups.ledger;
  async function verify(): ReturnType<Source["verify"]> {
    const blob = await blobs.download(pointer.root);
    const signed = await inSlices(() => {
      assertHasRoot(blob, pointer.root);
      downloaded = true;
      return readEnvelope(blob);
    });
    return source.verify(signed, pointer, lookups).catch((error: unknown) => {
      // The key or biome version that makes the message valid may be in a log that the provider pruned.
      if (!(error instanceof Refusal) || !retention.missing) throw error;
      throw new Error("It cannot be checked until the RPC provider serves old logs.", { cause: error });
    });
  }
  try {
    const errorInstance = new Error("The network took too long to answer.");
    const proof = await withTimeout(verify, { timeout: CHECK_TIMEOUT_MS, errorInstance });
    return proof ? { state: "verified", ...proof } : { state: "unrelated" };
  } catch (error) {
    if (error instanceof Refusal) {
      if (pointer.node !== source.node) return { state: "unrelated" };
      return { state: "refused", reason: error.reason, detail: error.message };
    }
    const attempts = verdict.state === "pending" ? verdict.attempts : 0;
    const flooding = !downloaded && !mayPass(error) && place > TOLERATED;
    const retryAt = now() + retryDelay(attempts + (flooding ? Math.log2(place) : 0));
    return { state: "pending", detail: explain(error), attempts: attempts + 1, retryAt };
  }
}
