import { route } from "@/lib/server/http/route";
import { awaitCallRoute } from "@/lib/server/peers/routes";

export const GET = route(awaitCallRoute);
