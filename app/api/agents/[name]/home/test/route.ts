import { route } from "@/lib/server/http/route";
import { testHomeChannelRoute } from "@/lib/server/notifications/routes";

export const POST = route(testHomeChannelRoute);
