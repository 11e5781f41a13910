import type { ConsoleError } from "@/lib/api/console-request";
import { blobsApi } from "@/lib/api/network";
import { isLocalNetwork } from "@/lib/network/config";
import type { StorageError } from "@/lib/network/storage/blobs";
import { computeRootAsync, type Root } from "@/lib/protocol/root";
import { enforceReadLimit, requireUploader } from "../auth/network-access";
import { downloadBlobs } from "../blobs/batch";
import { countStoredBlobs } from "../blobs/database-store";
import { chargeUploadQuota, readQuotaLeft } from "../blobs/quota";
import type { RouteContext } from "../context";
import { readBody } from "../http/request";
import { HttpError, retryAfterHeader } from "../http/responses";
import { allowAnyone, handle } from "./handler";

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
const enforceBlobReadLimit = (call: RouteContext, roots: Root[]): Promise<void> =>
  enforceReadLimit(call, "blobs", async () => 1 + roots.length - (await countStoredBlobs(call.db, roots)));

export const uploadBlobRoute = handle(blobsApi.upload, allowAnyone, async (call) => {
  const { db, settings, config, blobs } = call;
  const account = await requireUploader(call, call.query.as);
  const bytes = await readBody(call.request);
  if (bytes.length === 0) throw new HttpError(400, "The blob is empty. Send at least one byte.");
  const root = isLocalNetwork(config) ? undefined : await computeRootAsync(bytes);
  if (root && (await countStoredBlobs(db, [root])) === 0) {
    const over = await chargeUploadQuota(db, settings, { account, root, size: bytes.length, at: Date.now() });
    const message = over && `${account} is over its quota of ${over.limit} a day.`;
    if (message) throw new HttpError(429, message, retryAfterHeader(over.waitMs));
  }
  return { rootHash: await blobs.upload(bytes).catch(throwAsHttpError) };
});

export const blobAllowanceRoute = handle(blobsApi.allowance, allowAnyone, async (call) => {
  const left = await readQuotaLeft(call.db, call.settings, await requireUploader(call, call.query.as));
  return { ...left, sectorPrice: (await call.readSectorPrice?.().catch(() => undefined))?.toString() };
});

export const downloadBlobRoute = handle(blobsApi.download, allowAnyone, async (call) => {
  const { root } = call.params;
  await enforceBlobReadLimit(call, [root]);
  const bytes = await call.blobs.download(root).catch(throwAsHttpError);
  // A blob that ends in a zero byte may be a padded copy, which the shorter original can still replace.
  const caching = bytes.at(-1) === 0 ? "no-cache" : "public, max-age=31536000, immutable";
  const attachment = { "content-type": "application/octet-stream", "content-disposition": "attachment" };
  return new Response(new Uint8Array(bytes), { headers: { ...attachment, "cache-control": caching } });
});

export const blobBatchRoute = handle(blobsApi.batch, allowAnyone, async (call) => {
  const { roots } = call.body;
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
});
