import { awaitCallRoute } from "@/lib/server/peers/routes";
import { route } from "@/lib/server/route";

export const GET = route(awaitCallRoute);
