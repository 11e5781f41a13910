// A Hermes Agent's extensions to the chat-completions API. Other servers ignore them.
import { createHash } from "node:crypto";
import * as z from "zod";
import { readResponseBody } from "@/lib/a2a/guards/egress";
import { TransientError } from "@/lib/network/errors";
import { withRetry } from "@/lib/network/retry";
import { type TurnContext, TurnError } from "../../backend";
import { extractErrorMessage, type ModelServer, ModelServerError, requestModel } from "./http";

/** A Hermes Agent also sets this header on its responses, which is how the runner recognises one. */
export const HERMES_SESSION_HEADER = "x-hermes-session-id";

const RUN_TIMEOUT_MS = 5000;
const RUN_BACKOFF = { firstMs: 250, maxMs: 500 };

/**
 * Identifies a turn's conversation. The session header is sent only with `--session`, because it makes the
 * agent delegate in the background, and those results never reach the stream. Without it, the agent picks a
 * session, and so a sandbox, by hashing the system prompt and the first user message. `label` goes into that
 * message, so that two contexts that start with the same words do not share a session.
 */
export function identifyConversation(contextId: string, session: string | undefined) {
  const id = createHash("sha256").update(contextId).digest("hex").slice(0, 16);
  // The session key scopes the agent's long-term memory.
  const headers: Record<string, string> = session
    ? { [HERMES_SESSION_HEADER]: session }
    : { "x-hermes-session-key": `hermes-console-${id}` };
  return { label: `[Conversation ${id}]`, headers };
}

const toolSchema = z.object({ tool: z.string(), status: z.literal("running") });

/** Turns a named stream event into a progress note. It omits tool arguments, which are private. */
export function toProgressNote(event: string, data: unknown): string | undefined {
  const tool = event === "hermes.tool.progress" && toolSchema.safeParse(data).data?.tool;
  return tool ? `Using ${tool}` : undefined;
}

const approvalSchema = z.object({
  run_id: z.string(),
  request_id: z.string().nullish(),
  command: z.string(),
  description: z.string().nullish(),
  pattern_key: z.string().nullish(),
});

/** Passes one stream's approval requests to the owner, and each answer back for that one request. */
export class RunApprovals {
  #open = new AbortController();

  constructor(
    readonly server: ModelServer,
    readonly context: TurnContext,
  ) {}

  /** The agent has a time limit of its own. Once it goes on, a late answer could apply to its next command. */
  withdraw(): void {
    this.#open.abort();
    this.#open = new AbortController();
  }

  async answer(data: unknown): Promise<void> {
    const request = approvalSchema.safeParse(data).data;
    if (!request) throw new TurnError("The Hermes Agent asked for an approval without saying for what.");
    const { run_id, request_id, command, description, pattern_key } = request;
    if (!request_id) this.withdraw();
    const { signal: withdrawn } = this.#open;
    const action = { title: description || "A command", text: command, tool: pattern_key || undefined };
    const approved = await this.context.approve(action, withdrawn);
    if (withdrawn.aborted && !request_id) return;
    const body = JSON.stringify({ choice: approved ? "once" : "deny", request_id: request_id ?? undefined });
    try {
      const path = `runs/${encodeURIComponent(run_id)}/approval`;
      (await requestModel(this.server, path, { body, signal: this.context.signal })).resume();
    } catch (error) {
      if (!(error instanceof ModelServerError && error.status === 409)) throw error;
    }
  }
}

const runSchema = z.object({ status: z.string(), error: z.unknown().optional() });

/** `absent`: the server has no such run. `unknown`: the request failed, or the run had not ended. */
type RunOutcome = { status: "completed" | "absent" | "unknown" } | { status: "failed"; reason: string };

/** The stream says `stop` even if the agent ran out of iterations. Only the run has the true status. */
export function fetchRunOutcome(
  server: ModelServer,
  id: string,
  { signal, retryCount }: { signal: AbortSignal; retryCount: number },
): Promise<RunOutcome> {
  const isAbsent = (error: unknown) =>
    error instanceof ModelServerError && error.status < 500 && error.status !== 429;
  const retry = {
    backoff: RUN_BACKOFF,
    retryCount,
    signal,
    shouldRetry: (error: unknown) => !isAbsent(error),
  };
  return withRetry(() => readRun(server, id, signal), retry).catch((error: unknown) => ({
    status: isAbsent(error) ? "absent" : "unknown",
  }));
}

async function readRun(server: ModelServer, id: string, cancel: AbortSignal): Promise<RunOutcome> {
  const signal = AbortSignal.any([cancel, AbortSignal.timeout(RUN_TIMEOUT_MS)]);
  const response = await requestModel(server, `runs/${encodeURIComponent(id)}`, { signal });
  const { status, error } = runSchema.safeParse(await readResponseBody(response)).data ?? {};
  if (status === undefined) return { status: "absent" };
  if (status === "completed") return { status };
  if (!/^(failed|cancell?ed|interrupted)$/.test(status)) throw new TransientError("The run has not ended.");
  const detail =
    extractErrorMessage(error) || (status === "failed" ? "It may have run out of iterations." : "");
  return {
    status: "failed",
    reason: `The Hermes Agent did not finish: its run's status is "${status}". ${detail}`,
  };
}
