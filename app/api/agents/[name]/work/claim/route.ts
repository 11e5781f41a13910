import { route } from "@/lib/server/http/route";
import { claimRoute } from "@/lib/server/runners/routes";

export const POST = route(claimRoute);
