import { withTimeout } from "viem";
import { downloadBlob } from "@/lib/network/blobs";
import { explain } from "@/lib/network/errors";
import type { BlobStore } from "@/lib/network/network";
import { readEnvelope } from "@/lib/protocol/envelope";
import { Refusal } from "@/lib/protocol/refusal";
import type { Lookups } from "../lookups";
import type { Entry, Verdict } from "./entry";
import { retryDelay } from "./patience";
import type { Source } from "./source";

const CHECK_TIMEOUT_MS = 90_000;

/** Runs every check on a pending entry. It never rejects: a failure is a verdict too. */
export async function check(
  blobs: BlobStore,
  lookups: Lookups,
  source: Source,
  entry: Entry,
  now: () => number,
): Promise<Verdict> {
  const { pointer, verdict } = entry;
  const verify = async () =>
    source.verify(await readEnvelope(await downloadBlob(blobs, pointer.root)), pointer, lookups);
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
    const retryAt = now() + retryDelay(attempts);
    return { state: "pending", detail: explain(error), attempts: attempts + 1, retryAt };
  }
}
