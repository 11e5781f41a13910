import * as z from "zod";
import { MAX_BATCH_ROOTS } from "@/lib/network/console-blobs";
import { bytes32Field } from "@/lib/protocol/fields";
import { downloadAll } from "@/lib/server/blob-batch";
import { parseInput, readJson, route } from "@/lib/server/route";

const schema = z.object({ roots: z.array(bytes32Field).max(MAX_BATCH_ROOTS) });

/** One JSON line a root, in the order in which they can be had. */
export const POST = route(async ({ blobs, request }) => {
  const downloads = downloadAll(blobs, parseInput(schema, await readJson(request)).roots);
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
