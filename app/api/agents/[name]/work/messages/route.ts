import { route } from "@/lib/server/http/route";
import { messageStepRoute } from "@/lib/server/runners/routes";

export const POST = route(messageStepRoute);
