import { toNetworkDescriptor } from "@/lib/network/config";
import { route } from "@/lib/server/http/route";

export const GET = route(async ({ config, client }) => toNetworkDescriptor(config, client.origin));
