import * as z from "zod";
import { bytes32Field } from "@/lib/protocol/fields";
import { HttpError, parseInput, route } from "@/lib/server/route";

const schema = z.object({ root: bytes32Field });

export const GET = route(async ({ blobs, params }) => {
  const bytes = await blobs.download(parseInput(schema, params).root).catch((error: Error) => {
    throw error.name === "BlobMissingError" ? new HttpError(404, "No blob has that root.") : error;
  });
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
