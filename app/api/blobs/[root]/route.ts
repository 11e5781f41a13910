import * as z from "zod";
import { bytes32Field } from "@/lib/protocol/fields";
import { findBlob } from "@/lib/server/blob-store";
import { HttpError, parseInput, route } from "@/lib/server/route";

const schema = z.object({ root: bytes32Field });

export const GET = route(async ({ db, params }) => {
  const bytes = await findBlob(db, parseInput(schema, params).root);
  if (!bytes) throw new HttpError(404, "No blob has that root.");
  // A copy that ends in a zero may yet give way to the shorter document that it pads.
  const caching = bytes.at(-1) === 0 ? "no-cache" : "public, max-age=31536000, immutable";
  return new Response(new Uint8Array(bytes), {
    headers: {
      "content-type": "application/octet-stream",
      "content-disposition": "attachment",
      "cache-control": caching,
    },
  });
});
