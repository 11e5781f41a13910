import { HttpError, readBody, route } from "@/lib/server/route";
import { requireSession } from "@/lib/server/sessions";

export const POST = route(async (call) => {
  if (!call.caller.local) await requireSession(call);
  const bytes = await readBody(call.request);
  if (bytes.length === 0) throw new HttpError(400, "An empty blob has no root.");
  return { rootHash: await call.blobs.upload(bytes) };
});
