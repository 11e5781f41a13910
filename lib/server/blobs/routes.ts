import "server-only";
import * as z from "zod";
import type { StorageError } from "@/lib/network/blobs";
import { MAX_BATCH_ROOTS } from "@/lib/network/console-blobs";
import type { ConsoleError } from "@/lib/network/console-request";
import { isLocalNetwork } from "@/lib/network/descriptor";
import { bytes32Field } from "@/lib/protocol/fields";
import { type Root, rootOf } from "@/lib/protocol/root";
import { admitReader, requireUploader, retryAfter } from "../access";
import { HttpError, parseInput, type RouteCall, readBody, readJson } from "../route";
import { downloadAll } from "./batch";
import { chargeUpload } from "./quota";
import { countStored } from "./table";

/** The store is created in another bundle, so its errors are matched by name instead of `instanceof`. */
function asRefusal(error: Error): never {
  const { name, message } = error;
  if (name === "BlobMissingError") throw new HttpError(404, "No blob has that root.");
  if (name === "StorageError") throw new HttpError((error as StorageError).timedOut ? 504 : 502, message);
  if (name === "ConsoleError")
    throw new HttpError((error as ConsoleError).status === 429 ? 429 : 502, message);
  throw error;
}

/** A request counts as one read, and each blob that has to be fetched from the network as one more. */
const admitRoots = (call: RouteCall, roots: Root[]): Promise<void> =>
  admitReader(call, "blobs", async () => 1 + roots.length - (await countStored(call.db, roots)));

export async function uploadRoute(call: RouteCall): Promise<{ rootHash: Root }> {
  const { db, settings, facts, blobs } = call;
  const account = await requireUploader(call);
  const bytes = await readBody(call.request);
  if (bytes.length === 0) throw new HttpError(400, "The blob is empty. Send at least one byte.");
  const root = isLocalNetwork(facts) ? undefined : rootOf(bytes);
  if (root && (await countStored(db, [root])) === 0) {
    const over = await chargeUpload(db, settings, { account, root, size: bytes.length, at: Date.now() });
    if (over)
      throw new HttpError(
        429,
        `${account} is over its quota of ${over.limit} a day.`,
        retryAfter(over.waitMs),
      );
  }
  return { rootHash: await blobs.upload(bytes).catch(asRefusal) };
}

export async function downloadRoute(call: RouteCall): Promise<Response> {
  const { root } = parseInput(z.object({ root: bytes32Field }), call.params);
  await admitRoots(call, [root]);
  const bytes = await call.blobs.download(root).catch(asRefusal);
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
export async function batchRoute(call: RouteCall): Promise<Response> {
  const { roots } = parseInput(batchSchema, await readJson(call.request));
  await admitRoots(call, roots);
  const downloads = downloadAll(call.blobs, roots);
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
