import { randomUUID } from "node:crypto";
import { formatWithheldNotice } from "@/lib/a2a/guards/outbound";
import type { ApiClient } from "@/lib/api/client";
import { ConsoleError } from "@/lib/api/console-request";
import { WITHHELD_STATUS } from "@/lib/api/task-files";
import { createPartWriter } from "@/lib/client/files/task-files";
import type { BackendOutput } from "../../backend";
import type { TurnHooks } from "../../scheduler";

/** A report stays under 1 MiB, and base64 adds a third. */
const MAX_INLINE_BYTES = 512 * 1024;

/** Each file of a task's result becomes an artifact, with its bytes or else a link. */
export function createTaskAttacher(
  api: ApiClient,
  owner: { agent: string; task: string },
  report: (output: BackendOutput) => void,
): TurnHooks["attach"] {
  let toPart: ReturnType<typeof createPartWriter> | undefined;
  return async (file, signal) => {
    toPart ??= createPartWriter(api, { ...owner, signal, maxInline: MAX_INLINE_BYTES });
    const name = file.name.slice(0, 200);
    const part = await toPart(file).catch((error: unknown) => {
      if (error instanceof ConsoleError && error.status === WITHHELD_STATUS)
        return { text: formatWithheldNotice(name) };
      throw error;
    });
    report({ type: "artifact", artifact: { artifactId: randomUUID(), name, parts: [part] }, last: true });
  };
}
