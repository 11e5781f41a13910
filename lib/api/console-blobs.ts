import { base64 } from "#base64";
import { afterThisTick } from "#tick";
import type { BlobStore } from "@/lib/network/network";
import { BlobMissingError } from "@/lib/network/storage/blobs";
import { bytes32Field } from "@/lib/protocol/fields";
import type { Root } from "@/lib/protocol/root";
import { type ApiClient, createApiClient, type SendRequest } from "./client";
import { ConsoleError, requestConsole } from "./console-request";
import type { HttpResponse } from "./http/types";
import { blobLineSchema, blobsApi, MAX_BATCH_ROOTS } from "./network";

type PendingDownload = { root: Root; resolve(bytes: Uint8Array): void; reject(error: unknown): void };

/** `send` is replaceable, so that a caller can add a token. `as` names the uploading agent. */
type BlobStoreOptions = { send?: SendRequest; as?: string };

/** Downloads started in the same tick share one request, and each settles as soon as its blob arrives. */
export function createConsoleBlobStore(
  blobsUrl: string,
  { send = requestConsole, as }: BlobStoreOptions = {},
): BlobStore {
  // A descriptor may put the blob routes at any URL.
  const api = createApiClient((path, request) =>
    send(blobsUrl + path.slice(blobsApi.upload.path.length), request),
  );
  let pending: PendingDownload[] = [];

  function flush(): void {
    const batch = pending;
    pending = [];
    if (batch.length > 0) void downloadBatch(api, batch);
  }

  return {
    upload: async (bytes, signal) => (await api(blobsApi.upload, { query: { as }, bytes, signal })).rootHash,
    download: (root, options) =>
      options?.isLarge
        ? downloadAlone(api, root)
        : new Promise((resolve, reject) => {
            pending.push({ root: bytes32Field.parse(root), resolve, reject });
            if (pending.length === MAX_BATCH_ROOTS) flush();
            else if (pending.length === 1) afterThisTick(flush);
          }),
  };
}

async function downloadAlone(api: ApiClient, root: Root): Promise<Uint8Array> {
  const response = await api(blobsApi.download, { root }).catch((error: unknown) => {
    throw error instanceof ConsoleError && error.status === 404 ? new BlobMissingError() : error;
  });
  return response.bytes();
}

async function downloadBatch(api: ApiClient, batch: PendingDownload[]): Promise<void> {
  let failure: unknown = new BlobMissingError();
  try {
    const roots = [...new Set(batch.map(({ root }) => root))];
    for await (const line of readLines(await api(blobsApi.batch, { body: { roots } }))) {
      const { root, data } = blobLineSchema.parse(JSON.parse(line));
      for (const download of batch.filter((candidate) => candidate.root === root)) {
        if (data === null) download.reject(failure);
        else download.resolve(base64.decode(data));
      }
    }
  } catch (error) {
    failure = error;
  }
  // Rejecting has no effect on downloads that have already settled.
  for (const download of batch) download.reject(failure);
}

async function* readLines(response: HttpResponse): AsyncGenerator<string> {
  let rest = "";
  const decoder = new TextDecoder();
  for await (const chunk of response.chunks()) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    yield* lines;
  }
}
