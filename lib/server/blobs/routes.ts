import "server-only";
import * as z from "zod";
import type { ConsoleError } from "@/lib/api/console-request";
import { MAX_BATCH_ROOTS } from "@/lib/api/network";
import { isLocalNetwork } from "@/lib/network/config";
import type { StorageError } from "@/lib/network/storage/blobs";
import { bytes32Field } from "@/lib/protocol/fields";
import { computeRoot, type Root } from "@/lib/protocol/root";
import { enforceReadLimit, requireUploader, retryAfterHeader } from "../auth/network-access";
import { HttpError, parseInput, type RouteCall, readBody, readJsonRequest } from "../http/route";
import { downloadBlobs } from "./batch";
import { countStoredBlobs } from "./database-store";
import { chargeUploadQuota } from "./quota";

/** The store is created in another bundle, so its errors are matched by name instead of `instanceof`. */
function throwAsHttpError(error: Error): never {
  const { name, message } = error;
  if (name === "BlobMissingError") throw new HttpError(404, "No blob has that root.");
  if (name === "StorageError") throw new HttpError((error as StorageError).timedOut ? 504 : 502, message);
  if (name === "ConsoleError")
    throw new HttpError((error as ConsoleError).status === 429 ? 429 : 502, message);
  throw error;
}

/** A request counts as one read, and each blob that has to be fetched from the network as one more. */
const enforceBlobReadLimit = (call: RouteCall, roots: Root[]): Promise<void> =>
  enforceReadLimit(call, "blobs", async () => 1 + roots.length - (await countStoredBlobs(call.db, roots)));

export async function uploadBlobRoute(call: RouteCall): Promise<{ rootHash: Root }> {
  const { db, settings, config, blobs } = call;
  const account = await requireUploader(call);
  const bytes = await readBody(call.request);
  if (bytes.length === 0) throw new HttpError(400, "The blob is empty. Send at least one byte.");
  const root = isLocalNetwork(config) ? undefined : computeRoot(bytes);
  if (root && (await countStoredBlobs(db, [root])) === 0) {
    const over = await chargeUploadQuota(db, settings, { account, root, size: bytes.length, at: Date.now() });
    if (over)
      throw new HttpError(
        429,
        `${account} is over its quota of ${over.limit} a day.`,
        retryAfterHeader(over.waitMs),
      );
  }
  return { rootHash: await blobs.upload(bytes).catch(throwAsHttpError) };
}

export async function downloadBlobRoute(call: RouteCall): Promise<Response> {
  const { root } = parseInput(z.object({ root: bytes32Field }), call.params);
  await enforceBlobReadLimit(call, [root]);
  const bytes = await call.blobs.download(root).catch(throwAsHttpError);
  // A blob that ends in a zero byte may be a padded copy, which the shorter original can still replace.
  const caching = bytes.at(-1) === 0 ? "no-cache" : "public, max-age=31536000, immutable";
  return new Response(new Uint8Array(bytes), {
    headers: {
      "content-type": "application/octet-stream",
      "content-disposition": "attachment",
      "cache-control": caching,
    },
  });
}

const batchSchema = z.object({ roots: z.array(bytes32Field).max(MAX_BATCH_ROOTS) });

/** Streams one JSON line for each root, in the order in which the downloads finish. */
export async function blobBatchRoute(call: RouteCall): Promise<Response> {
  const { roots } = parseInput(batchSchema, await readJsonRequest(call.request));
  await enforceBlobReadLimit(call, roots);
  const downloads = downloadBlobs(call.blobs, roots);
  const lines = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { value, done } = await downloads.next();
      if (done) return controller.close();
      const data = value.bytes ? Buffer.from(value.bytes).toString("base64") : null;
      controller.enqueue(Buffer.from(`${JSON.stringify({ root: value.root, data })}\n`));
    },
  });
  return new Response(lines, { headers: { "content-type": "application/x-ndjson" } });
}
