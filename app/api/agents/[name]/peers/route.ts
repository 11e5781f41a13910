import { editPeer, listPeers, removePeer, savePeers } from "@/lib/server/peers/routes";
import { route } from "@/lib/server/route";

export const GET = route(listPeers);
export const POST = route(savePeers);
export const PATCH = route(editPeer);
export const DELETE = route(removePeer);
