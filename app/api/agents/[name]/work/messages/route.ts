import { messageStepRoute } from "@/lib/server/a2a/work-routes";
import { route } from "@/lib/server/route";

export const POST = route(messageStepRoute);
