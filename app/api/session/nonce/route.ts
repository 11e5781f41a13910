import { issueNonce } from "@/lib/server/auth/sessions";
import { route } from "@/lib/server/http/route";

export const POST = route(async (call) => ({ nonce: await issueNonce(call) }));
