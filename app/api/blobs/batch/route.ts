import { blobBatchRoute } from "@/lib/server/blobs/routes";
import { route } from "@/lib/server/http/route";

export const POST = route(blobBatchRoute);
