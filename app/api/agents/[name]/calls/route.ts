import { callPeerRoute, listCallsRoute } from "@/lib/server/peers/routes";
import { route } from "@/lib/server/route";

export const GET = route(listCallsRoute);
export const POST = route(callPeerRoute);
