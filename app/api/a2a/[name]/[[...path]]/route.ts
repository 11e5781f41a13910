import { serveEndpoint } from "@/lib/server/a2a/serve";
import { route } from "@/lib/server/http/route";

export const GET = route(serveEndpoint);
export const POST = GET;
export const DELETE = GET;
