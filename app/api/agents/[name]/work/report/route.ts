import { route } from "@/lib/server/http/route";
import { reportRoute } from "@/lib/server/runners/routes";

export const POST = route(reportRoute);
