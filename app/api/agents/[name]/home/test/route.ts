import { testHomeChannelRoute } from "@/lib/server/home/routes";
import { route } from "@/lib/server/route";

export const POST = route(testHomeChannelRoute);
