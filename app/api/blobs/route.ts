import { uploadBlobRoute } from "@/lib/server/blobs/routes";
import { route } from "@/lib/server/route";

export const POST = route(uploadBlobRoute);
