import { base64 } from "@scure/base";
import * as z from "zod";
import { bytes32Field } from "@/lib/protocol/fields";
import type { Root } from "@/lib/protocol/root";
import { BlobMissingError } from "./blobs";
import { type ConsoleRequest, parseAnswer, requestConsole } from "./console-request";
import type { BlobStore } from "./network";

export const MAX_BATCH_ROOTS = 256;

const lineSchema = z.object({ root: bytes32Field, data: z.string().nullable() });

type Waiter = { root: Root; resolve(bytes: Uint8Array): void; reject(error: unknown): void };

/** Replaceable, so that a caller can send the request with a session token. */
type Requester = (url: string, request: ConsoleRequest) => Promise<Response>;

/** Downloads started in the same tick share one request, and each settles as soon as its blob arrives. */
export function consoleBlobs(blobsUrl: string, request: Requester = requestConsole): BlobStore {
  let waiting: Waiter[] = [];

  function flush(): void {
    const batch = waiting;
    waiting = [];
    if (batch.length > 0)
      void downloadBatch((roots) => request(`${blobsUrl}/batch`, { json: { roots } }), batch);
  }

  return {
    async upload(bytes) {
      const answer = await parseAnswer(
        z.object({ rootHash: bytes32Field }),
        await request(blobsUrl, { bytes }),
      );
      return answer.rootHash;
    },
    download: (root) =>
      new Promise((resolve, reject) => {
        waiting.push({ root: bytes32Field.parse(root), resolve, reject });
        if (waiting.length === MAX_BATCH_ROOTS) flush();
        else if (waiting.length === 1) setTimeout(flush);
      }),
  };
}

async function downloadBatch(ask: (roots: Root[]) => Promise<Response>, batch: Waiter[]): Promise<void> {
  let failure: unknown = new BlobMissingError();
  try {
    const roots = [...new Set(batch.map(({ root }) => root))];
    for await (const line of linesOf(await ask(roots))) {
      const { root, data } = lineSchema.parse(JSON.parse(line));
      for (const waiter of batch.filter((candidate) => candidate.root === root)) {
        if (data === null) waiter.reject(failure);
        else waiter.resolve(base64.decode(data));
      }
    }
  } catch (error) {
    failure = error;
  }
  // Rejecting has no effect on downloads that have already settled.
  for (const waiter of batch) waiter.reject(failure);
}

async function* linesOf(response: Response): AsyncGenerator<string> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    yield* lines;
  }
}
