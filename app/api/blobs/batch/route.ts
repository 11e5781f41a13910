import * as z from "zod";
import { MAX_BATCH_ROOTS } from "@/lib/network/console-blobs";
import { bytes32Field } from "@/lib/protocol/fields";
import { findBlob } from "@/lib/server/blob-store";
import { parseInput, readJson, route } from "@/lib/server/route";

const schema = z.object({ roots: z.array(bytes32Field).max(MAX_BATCH_ROOTS) });

/** One JSON line a root, streamed, so that a large batch is never in memory at once. */
export const POST = route(async ({ db, request }) => {
  const roots = parseInput(schema, await readJson(request)).roots.values();
  const lines = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { value: root } = roots.next();
      if (!root) return controller.close();
      const bytes = await findBlob(db, root);
      const data = bytes ? Buffer.from(bytes).toString("base64") : null;
      controller.enqueue(Buffer.from(`${JSON.stringify({ root, data })}\n`));
    },
  });
  return new Response(lines, { headers: { "content-type": "application/x-ndjson" } });
});
