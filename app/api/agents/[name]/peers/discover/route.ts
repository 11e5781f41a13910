import { route } from "@/lib/server/http/route";
import { discoverPeerRoute } from "@/lib/server/peers/routes";

export const POST = route(discoverPeerRoute);
