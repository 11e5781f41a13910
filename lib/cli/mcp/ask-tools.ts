import type { McpServer, ServerContext } from "@modelcontextprotocol/server";
import * as z from "zod";
import { type AgentTools, ASK_AGENT, formatAskResult, LIST_AGENTS } from "@/lib/runner/tools/agent-tools";
import { type NamedFolders, pathsField } from "./folders";
import {
  createProgressSender,
  DEFAULT_MAX_WAIT_SECONDS,
  READ_ONLY,
  type ToolResult,
  text,
  tool,
} from "./results";

const askSchema = ASK_AGENT.inputSchema.partial().extend({
  files: pathsField,
  request_id: z
    .string()
    .optional()
    .describe("In place of to and text: an earlier request, to go on waiting for it"),
});

export function addAskTools(
  server: McpServer,
  tools: AgentTools,
  folders: NamedFolders,
  maxWait = DEFAULT_MAX_WAIT_SECONDS,
): void {
  async function ask(
    { to, text: question, files, request_id }: z.infer<typeof askSchema>,
    context: ServerContext,
  ): Promise<ToolResult> {
    const timeUp = AbortSignal.timeout(1000 * maxWait);
    if (!request_id && !(to && question))
      throw new Error("Give to and text, or the request_id of an earlier call.");
    const requestId =
      request_id?.trim() ||
      (await tools.send({ to: to ?? "", text: question ?? "", files: await folders.open(files) }));
    try {
      const signal = AbortSignal.any([timeUp, context.mcpReq.signal]);
      const result = await tools.wait(requestId, {
        signal,
        saveTo: folders.saveTo,
        onProgress: createProgressSender(context),
      });
      return { ...text(formatAskResult(result)), isError: result.state === "failed" };
    } catch (error) {
      if (!timeUp.aborted) throw error;
      return text(
        `There is no answer yet, and it will be kept. To wait for it, call ask_agent with the request_id ${requestId}`,
      );
    }
  }
  server.registerTool(
    "list_agents",
    { ...LIST_AGENTS, annotations: READ_ONLY },
    tool(async () => text(await tools.list())),
  );
  server.registerTool("ask_agent", { ...ASK_AGENT, inputSchema: askSchema }, tool(ask));
}
