import { removeHome, saveHome, viewHome } from "@/lib/server/home/routes";
import { route } from "@/lib/server/route";

export const GET = route(viewHome);
export const PUT = route(saveHome);
export const DELETE = route(removeHome);
