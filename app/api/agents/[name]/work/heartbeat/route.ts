import { route } from "@/lib/server/http/route";
import { heartbeatRoute } from "@/lib/server/runners/routes";

export const POST = route(heartbeatRoute);
