// A Hermes Agent's extensions to the chat-completions API. Other servers ignore them.
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { extractErrorMessage, type ModelServer, ModelServerError, readModelBody, requestModel } from "./http";

/** A Hermes Agent also sets this header on its responses, which is how the runner recognises one. */
export const HERMES_SESSION_HEADER = "x-hermes-session-id";

const RUN_TIMEOUT_MS = 5000;

/**
 * Identifies a turn's conversation. The session header is sent only with `--session`, because it makes the
 * agent delegate in the background, and those results never reach the stream. Without it, the agent picks a
 * session, and so a sandbox, by hashing the system prompt and the first user message. `label` goes into that
 * message, so that two contexts that start with the same words do not share a session.
 */
export function identifyConversation(
  contextId: string,
  session: string | undefined,
): { label: string; headers: Record<string, string> } {
  const id = createHash("sha256").update(contextId).digest("hex").slice(0, 16);
  return {
    label: `[Conversation ${id}]`,
    // The session key scopes the agent's long-term memory.
    headers: session
      ? { [HERMES_SESSION_HEADER]: session }
      : { "x-hermes-session-key": `hermes-console-${id}` },
  };
}

const toolSchema = z.object({ tool: z.string(), status: z.literal("running") });

/** Turns a named stream event into a progress note. It omits tool arguments, which are private. */
export function toProgressNote(event: string, data: unknown): string | undefined {
  if (event === "approval.request") return "Waiting for the agent's owner to approve a tool";
  const tool = event === "hermes.tool.progress" && toolSchema.safeParse(data).data?.tool;
  return tool ? `Using ${tool}` : undefined;
}

const runSchema = z.object({ status: z.string(), error: z.unknown().optional() });

/** `absent`: the server has no such run. `unknown`: the request failed, or the run had not ended. */
type RunOutcome = { status: "completed" | "absent" | "unknown" } | { status: "failed"; reason: string };

/** The stream says `stop` even if the agent ran out of iterations. Only the run has the true status. */
export async function fetchRunOutcome(
  server: ModelServer,
  id: string,
  { signal, tries }: { signal: AbortSignal; tries: number },
): Promise<RunOutcome> {
  for (let attempt = 0; attempt < tries; attempt++) {
    if (attempt > 0) await sleep(250 * attempt, undefined, { signal });
    try {
      const response = await requestModel(server, `runs/${encodeURIComponent(id)}`, {
        signal: AbortSignal.any([signal, AbortSignal.timeout(RUN_TIMEOUT_MS)]),
      });
      const run = runSchema.safeParse(await readModelBody(response)).data;
      if (!run) return { status: "absent" };
      if (run.status === "completed") return { status: "completed" };
      if (!/^(failed|cancell?ed|interrupted)$/.test(run.status)) continue;
      const detail =
        extractErrorMessage(run.error) ||
        (run.status === "failed" ? "It may have run out of iterations." : "");
      const reason = `The Hermes Agent did not finish: its run's status is "${run.status}". ${detail}`;
      return { status: "failed", reason: reason.trim() };
    } catch (error) {
      if (error instanceof ModelServerError && error.status < 500 && error.status !== 429)
        return { status: "absent" };
    }
  }
  return { status: "unknown" };
}
