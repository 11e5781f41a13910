import { editHome, removeHome, saveHome, viewHome } from "@/lib/server/home/routes";
import { route } from "@/lib/server/route";

export const GET = route(viewHome);
export const PUT = route(saveHome);
export const PATCH = route(editHome);
export const DELETE = route(removeHome);
