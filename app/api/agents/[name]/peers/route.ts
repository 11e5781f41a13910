import { route } from "@/lib/server/http/route";
import { editPeerRoute, listPeersRoute, removePeerRoute, savePeersRoute } from "@/lib/server/peers/routes";

export const GET = route(listPeersRoute);
export const POST = route(savePeersRoute);
export const PATCH = route(editPeerRoute);
export const DELETE = route(removePeerRoute);
