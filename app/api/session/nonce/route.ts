import { route } from "@/lib/server/route";
import { issueNonce } from "@/lib/server/sessions";

export const POST = route(async (call) => ({ nonce: await issueNonce(call) }));
