import { callPeer, listCalls } from "@/lib/server/peers/routes";
import { route } from "@/lib/server/route";

export const GET = route(listCalls);
export const POST = route(callPeer);
