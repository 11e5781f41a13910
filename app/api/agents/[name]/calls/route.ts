import { route } from "@/lib/server/http/route";
import { callPeerRoute, listCallsRoute } from "@/lib/server/peers/routes";

export const GET = route(listCallsRoute);
export const POST = route(callPeerRoute);
