import { Readable } from "node:stream";
import { A2aRequestError } from "@/lib/a2a/dialects/errors";
import { fetchLink } from "@/lib/a2a/outbound/fetch-link";
import { PeerError } from "@/lib/a2a/outbound/transport";
import { taskFilesApi, UPLOAD_CHUNK_BYTES, WITHHELD_STATUS } from "@/lib/api/task-files";
import { LIMITS } from "@/lib/protocol/limits";
import { readEndpoint } from "../agents/endpoints";
import { requireTask } from "../auth/access-scope";
import { authenticateCaller, enforceCallLimit } from "../auth/callers";
import { requireEndpoint } from "../auth/operator";
import type { RouteContext } from "../context";
import { readBody } from "../http/request";
import { HttpError } from "../http/responses";
import { AddressBook } from "../peers/address-book";
import { senderKeyOf } from "../tasks/outbound";
import { ownsTask, readTask, readTaskEvents, type StoredTask } from "../tasks/task";
import {
  deleteTaskFile,
  findTaskFile,
  holdsCredential,
  saveTaskFileChunk,
  streamTaskFile,
} from "../tasks/task-files";
import { allowAnyone, handle } from "./handler";

/** A file is never shown as a page, since it would then run as the console. */
const DOWNLOAD_HEADERS = {
  "content-type": "application/octet-stream",
  "content-disposition": "attachment",
  "content-security-policy": "sandbox",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store, no-transform",
};

const noSuchFile = () => new HttpError(404, "There is no such file. It may have been pruned.");

export const uploadTaskFileRoute = handle(taskFilesApi.upload, requireEndpoint, async (call, endpoint) => {
  const {
    db,
    params: { id },
    query: { index, task: taskId, mediaType },
  } = call;
  const [task, known] = await Promise.all([taskId ? readTask(db, taskId) : undefined, findTaskFile(db, id)]);
  const isOwnTask = !taskId || (task?.endpointId === endpoint.id && task.direction === "inbound");
  if (!isOwnTask || (known ? known.endpoint_id !== endpoint.id : index > 0)) throw noSuchFile();
  const bytes = await readBody(call.request);
  if (bytes.length > UPLOAD_CHUNK_BYTES || index * UPLOAD_CHUNK_BYTES + bytes.length > LIMITS.fileBytes)
    throw new HttpError(413, "A file is sent in chunks of 2 MiB, up to the limit of 100 MiB.");
  if (!task?.trusted && (await holdsCredential(db, id, index, bytes))) {
    await deleteTaskFile(db, id);
    throw new HttpError(WITHHELD_STATUS, "A file holds a credential, so it was not sent.");
  }
  const file = {
    id,
    endpoint_id: endpoint.id,
    task_id: taskId ?? null,
    media_type: mediaType,
    created_at: Date.now(),
  };
  await saveTaskFileChunk(db, file, index, bytes);
  return { url: `${call.client.origin}/api/files/${id}` };
});

async function requireCallerOf(call: RouteContext, task: StoredTask | undefined): Promise<void> {
  const row =
    task &&
    (await call.db
      .selectFrom("endpoints")
      .select("name")
      .where("id", "=", task.endpointId)
      .executeTakeFirst());
  const nameOwner = row && (await call.lookUpOwner(row.name));
  if (!task || !row || !nameOwner) throw noSuchFile();
  const endpoint = await readEndpoint(call, row.name, nameOwner);
  try {
    const { caller } = await authenticateCaller(call, endpoint);
    await enforceCallLimit(call.limits, `${endpoint.id} ${caller}`, { sends: false });
    if (!endpoint.settings.enabled || !ownsTask({ endpointId: endpoint.id, caller }, task))
      throw noSuchFile();
  } catch (error) {
    throw error instanceof A2aRequestError
      ? new HttpError(error.http?.status ?? 401, error.message, error.http?.headers)
      : error;
  }
}

export const downloadTaskFileRoute = handle(taskFilesApi.download, allowAnyone, async (call) => {
  const file = await findTaskFile(call.db, call.params.id);
  if (!file) throw noSuchFile();
  if (file.task_id) await requireCallerOf(call, await readTask(call.db, file.task_id));
  return new Response(streamTaskFile(call.db, file.id), {
    headers: { ...DOWNLOAD_HEADERS, "content-type": file.media_type },
  });
});

export const fetchTaskLinkRoute = handle(
  taskFilesApi.fetchLink,
  requireTask,
  async (call, { task, scope }) => {
    const {
      db,
      secret,
      body: { url },
    } = call;
    const parts = (await readTaskEvents(db, task.id)).flatMap((event) =>
      event.type === "message" ? event.message.parts : event.type === "artifact" ? event.artifact.parts : [],
    );
    if (scope.shared || !parts.some((part) => part.url === url)) throw noSuchFile();
    // A caller could name the link of another caller's result, so only this task's own are served from here.
    const own = await findTaskFile(db, /\/api\/files\/([0-9a-f]{64})$/.exec(url)?.[1] ?? "");
    if (own && (own.task_id ?? task.id) === task.id)
      return new Response(streamTaskFile(db, own.id), { headers: DOWNLOAD_HEADERS });

    // The header keeps a caller's link from reaching a console on this machine as a local caller.
    const identity =
      task.direction === "inbound"
        ? { headers: { "x-forwarded-for": "unknown" } }
        : {
            credential: await new AddressBook(call, task.endpointId).getCredential(task.peer),
            senderKey: senderKeyOf(secret, task.endpointId),
          };
    const response = await fetchLink(url, { ...call.egress, ...identity, signal: call.request.signal }).catch(
      (error: unknown) => {
        throw error instanceof PeerError ? new HttpError(424, error.message) : error;
      },
    );
    return new Response(Readable.toWeb(response) as ReadableStream, { headers: DOWNLOAD_HEADERS });
  },
);
