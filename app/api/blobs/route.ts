import { hashOf } from "@/lib/server/a2a/tokens";
import { bearerOf, HttpError, readBody, route } from "@/lib/server/route";
import { requireSession } from "@/lib/server/sessions";

export const POST = route(async (call) => {
  const token = call.settings.HERMES_JOIN_TOKEN;
  const joins = token !== undefined && hashOf(bearerOf(call.request) ?? "") === hashOf(token);
  if (!call.caller.local && !joins) await requireSession(call);
  const bytes = await readBody(call.request);
  if (bytes.length === 0) throw new HttpError(400, "An empty blob has no root.");
  return { rootHash: await call.blobs.upload(bytes) };
});
