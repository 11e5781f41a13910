import { discoverPeerRoute } from "@/lib/server/peers/routes";
import { route } from "@/lib/server/route";

export const POST = route(discoverPeerRoute);
