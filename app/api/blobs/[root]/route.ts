import { downloadBlobRoute } from "@/lib/server/blobs/routes";
import { route } from "@/lib/server/http/route";

export const GET = route(downloadBlobRoute);
