import { base64 } from "@scure/base";
import * as z from "zod";
import type { BlobStore } from "@/lib/network/network";
import { BlobMissingError } from "@/lib/network/storage/blobs";
import { bytes32Field } from "@/lib/protocol/fields";
import type { Root } from "@/lib/protocol/root";
import { type ConsoleRequest, parseConsoleResponse, requestConsole } from "./console-request";

export const MAX_BATCH_ROOTS = 256;

const lineSchema = z.object({ root: bytes32Field, data: z.string().nullable() });

type PendingDownload = { root: Root; resolve(bytes: Uint8Array): void; reject(error: unknown): void };

/** Replaceable, so that a caller can send the request with a session token. */
type Requester = (url: string, request: ConsoleRequest) => Promise<Response>;

/** Downloads started in the same tick share one request, and each settles as soon as its blob arrives. */
export function createConsoleBlobStore(blobsUrl: string, request: Requester = requestConsole): BlobStore {
  let pending: PendingDownload[] = [];

  function flush(): void {
    const batch = pending;
    pending = [];
    if (batch.length > 0)
      void downloadBatch((roots) => request(`${blobsUrl}/batch`, { json: { roots } }), batch);
  }

  return {
    async upload(bytes) {
      const response = await parseConsoleResponse(
        z.object({ rootHash: bytes32Field }),
        await request(blobsUrl, { bytes }),
      );
      return response.rootHash;
    },
    download: (root) =>
      new Promise((resolve, reject) => {
        pending.push({ root: bytes32Field.parse(root), resolve, reject });
        if (pending.length === MAX_BATCH_ROOTS) flush();
        else if (pending.length === 1) setTimeout(flush);
      }),
  };
}

async function downloadBatch(
  requestBatch: (roots: Root[]) => Promise<Response>,
  batch: PendingDownload[],
): Promise<void> {
  let failure: unknown = new BlobMissingError();
  try {
    const roots = [...new Set(batch.map(({ root }) => root))];
    for await (const line of readLines(await requestBatch(roots))) {
      const { root, data } = lineSchema.parse(JSON.parse(line));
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

async function* readLines(response: Response): AsyncGenerator<string> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    yield* lines;
  }
}
