import { uploadBlobRoute } from "@/lib/server/blobs/routes";
import { route } from "@/lib/server/http/route";

export const POST = route(uploadBlobRoute);
