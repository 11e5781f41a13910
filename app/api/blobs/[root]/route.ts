import { downloadBlobRoute } from "@/lib/server/blobs/routes";
import { route } from "@/lib/server/route";

export const GET = route(downloadBlobRoute);
