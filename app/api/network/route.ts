import { toNetworkDescriptor } from "@/lib/network/descriptor";
import { route } from "@/lib/server/route";

export const GET = route(async ({ config, client }) => toNetworkDescriptor(config, client.origin));
