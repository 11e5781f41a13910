import { createHash } from "node:crypto";
import { isAttachment } from "@/lib/a2a/task/message";
import { partsAsText } from "@/lib/a2a/task/prompt";
import { openSealedFile } from "@/lib/client/files/sealed-files";
import { callerReachKey } from "@/lib/client/settings/endpoint-access";
import { formatError, isRetryable } from "@/lib/network/errors";
import { fixedDelay, withRetry } from "@/lib/network/retry";
import { HermesError } from "@/lib/protocol/errors";
import { parseTurnResult } from "@/lib/protocol/reply-status";
import { requestThread, turnIdPrefix } from "@/lib/protocol/request";
import type { SentRequest } from "@/lib/sdk/asker";
import type { AskResult } from "@/lib/sdk/types";
import { type Backend, TurnError, type TurnInput, type TurnResult } from "../backend";
import { SHUTDOWN_REASON } from "../scheduler";
import { Delegator, type DelegatorHost } from "../tools/delegator";
import { CLOSED_REASON, isOpenToCallers } from "./open-to-callers";

const SEND_RETRY = { backoff: fixedDelay(1000), retryCount: 60 };

/** Answers a team's A2A tasks: the lead posts each as a round, and the caller gets the progress and the result. */
export function teamBackend(biome: string, host: DelegatorHost, onError: (error: unknown) => void): Backend {
  const { asker } = host;

  async function assertOpen(): Promise<void> {
    if (!isOpenToCallers(await host.rules(), biome)) throw new TurnError(CLOSED_REASON);
  }

  /** The id comes from the task, so that after a restart the round is found, and not asked again. */
  async function startRound(input: TurnInput): Promise<SentRequest> {
    const { taskId, contextId, parts, history, origin, files } = input;
    const markdown = partsAsText(parts.filter((part) => !isAttachment(part)));
    const requestId = createHash("sha256")
      .update(`${taskId} ${history.length} ${markdown}`)
      .digest("hex")
      .slice(0, 32);
    const earlier = await asker.find(requestId, biome);
    if (earlier) return earlier;
    await assertOpen();
    const caller = callerReachKey(origin.caller ?? "", biome);
    const opened = await new Delegator(host, { ...input, origin: { ...origin, caller } }).readReach();
    const reach = [biome, ...(opened ?? [])];
    const options = { id: requestId, files, thread: requestThread("round", contextId) };
    return asker.send(biome, { requestId, markdown, reach, parent: origin.id, depth: origin.depth }, options);
  }

  return {
    isResumable: true,
    async runTurn(input, { signal, send, trace, attach }) {
      const sent = await withRetry(() => startRound(input), { ...SEND_RETRY, signal }).catch(
        (error: unknown) => {
          throw error instanceof HermesError && !isRetryable(error)
            ? new TurnError(formatError(error))
            : error;
        },
      );
      const span = trace.startSpan({ kind: "ask", name: biome, subject: turnIdPrefix(sent.root ?? "") });
      try {
        const result = await asker.wait(sent, {
          signal,
          onProgress: (text) => send({ type: "progress", text }),
        });
        span.end(result.state === "failed" ? "failed" : "completed", result.text);
        await withRetry(assertOpen, { ...SEND_RETRY, signal });
        for (const file of result.files ?? [])
          await attach(openSealedFile(host.client.agent.network.blobs, file));
        return toTurnResult(result);
      } finally {
        if (signal.aborted && signal.reason !== SHUTDOWN_REASON) await asker.cancel(sent).catch(onError);
      }
    },
  };
}

function toTurnResult({ state, text, absent = [] }: AskResult): TurnResult {
  if (state === "failed") {
    const { text: partial, reason } = parseTurnResult(text);
    return reason ? { state, reason, text: partial } : { state, reason: text };
  }
  return { state, text: absent.length > 0 ? `${text}\n\n[Absent: ${absent.join(", ")}.]` : text };
}
