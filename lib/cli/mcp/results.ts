import type { CallToolResult, ServerContext } from "@modelcontextprotocol/server";
import { formatError } from "@/lib/network/errors";

export type ToolResult = CallToolResult;

/** The official MCP client times out a tool call at 60 seconds, by default even if progress is reported. */
export const DEFAULT_MAX_WAIT_SECONDS = 50;

export const READ_ONLY = { readOnlyHint: true };

export const text = (value: unknown): ToolResult => ({
  content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value, null, 1) }],
});

/** The MCP server would report a thrown error by its whole message, rather than by `formatError`. */
export function tool<Args extends unknown[]>(run: (...args: Args) => Promise<ToolResult>) {
  return (...args: Args) => run(...args).catch((error) => ({ ...text(formatError(error)), isError: true }));
}

/** Returns `undefined` unless the client has asked for progress. */
export function createProgressSender({ mcpReq }: ServerContext): ((message: string) => void) | undefined {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  return (message) => {
    const params = { progressToken, progress: ++progress, message };
    // This fails only if the client has disconnected, and the work continues regardless.
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
  };
}
