// The files of A2A tasks that are too large to go in a message. The console can read these, as it can the tasks.
import * as z from "zod";
import { idField } from "@/lib/a2a/task/message";
import { mediaTypeField } from "@/lib/protocol/file";
import { agentParams, route } from "./route";

export const UPLOAD_CHUNK_BYTES = 2 * 2 ** 20;
/** The status with which the console refuses a file that holds a credential. */
export const WITHHELD_STATUS = 422;

const fileIdField = z.string().regex(/^[0-9a-f]{64}$/);

export const taskFilesApi = {
  /** The body is one chunk. With `task`, only that task's caller may fetch the file, and otherwise whoever has its link. */
  upload: route("PUT", "/api/agents/[name]/files/[id]", {
    params: agentParams.extend({ id: fileIdField }),
    query: z.object({
      index: z.coerce.number<number>().pipe(z.int().min(0)),
      task: idField.optional(),
      mediaType: mediaTypeField,
    }),
    response: z.object({ url: z.string() }),
    fastPath: true,
  }),
  download: route("GET", "/api/files/[id]", { params: z.object({ id: fileIdField }) }),
  /** Fetches a link that is in one of the task's parts, for the task's own agent. */
  fetchLink: route("POST", "/api/tasks/[id]/link", {
    params: z.object({ id: idField }),
    body: z.object({ url: z.string() }),
  }),
};
