import { type CallToolResult, createMCPClient, type MCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as StdioTransport } from "@ai-sdk/mcp/mcp-stdio";
import type { Tool, ToolSet } from "ai";
import * as z from "zod";
import { formatError } from "@/lib/network/errors";
import { raceTimeout } from "@/lib/network/timeout";
import { version } from "@/package.json";
import { type TurnContext, TurnError } from "../../backend";
import type { Program } from "../program/process-tree";
import { truncateToolResult } from "./tool-loop";

export type McpServerConfig = ({ program: Program } | { url: string; headers?: Record<string, string> }) & {
  /** Which tools need the owner's approval. `writes` is those that the server does not mark as read-only. */
  approve: "writes" | "always" | "never";
};

const START_TIMEOUT_MS = 60_000;
const CALL_TIMEOUT_MS = 600_000;
/** OpenAI's API allows only these characters in a tool's name, and at most this many. */
const toToolName = (name: string): string => name.replace(/[^\w-]/g, "_").slice(0, 64);

const REFUSAL =
  "This call was refused, and nothing was done: the agent's owner did not approve it. Go on without it, and say what you could not do.";

const readOnlySchema = z.object({ annotations: z.object({ readOnlyHint: z.literal(true) }) });

type McpTool = Awaited<ReturnType<MCPClient["tools"]>>[string];

/** One MCP server. It is started on first use, and again after it fails. */
class McpServer {
  #client: Promise<MCPClient> | undefined;

  constructor(
    readonly name: string,
    readonly config: McpServerConfig,
  ) {}

  /** A connection from an earlier turn may have died or expired since, so it is tried afresh once. */
  async listTools(): Promise<Record<string, McpTool>> {
    const wasConnected = this.#client !== undefined;
    this.#client ??= this.#connect();
    const client = this.#client;
    try {
      const tools = await raceTimeout(
        START_TIMEOUT_MS,
        client.then((opened) => opened.tools()),
      );
      if (!tools) throw new Error("It did not list its tools in time.");
      return tools;
    } catch (error) {
      if (this.#client === client) await this.close();
      if (wasConnected) return this.listTools();
      throw error;
    }
  }

  async close(): Promise<void> {
    const client = this.#client;
    this.#client = undefined;
    await client?.then((opened) => opened.close()).catch(() => {});
  }

  #connect(): Promise<MCPClient> {
    const { config } = this;
    return createMCPClient({
      clientName: "hermes-console",
      version,
      initializationOptions: { timeout: START_TIMEOUT_MS },
      transport:
        "program" in config
          ? new StdioTransport({ ...config.program, env: config.program.env as Record<string, string> })
          : // A redirect could take the headers, and a token in them, to another host.
            { type: "http", url: config.url, headers: config.headers, redirect: "error" },
    });
  }
}

/** The tools of a model's MCP servers. */
export class McpTools {
  readonly #servers: McpServer[];

  /** `onLog` gets the cause of a failure, which may quote a command line, and so stays on this machine. */
  constructor(
    configs: Record<string, McpServerConfig>,
    readonly onLog?: (text: string) => void,
  ) {
    this.#servers = Object.entries(configs).map(([name, config]) => new McpServer(name, config));
  }

  /** Fails the turn if a server is down, since the model would otherwise answer without its sources. */
  async forTurn(turnContext: TurnContext, taken: string[] = []): Promise<ToolSet> {
    const lists = this.#servers.map(async (server) => {
      const tools = await server.listTools().catch((error: unknown) => {
        this.onLog?.(`The MCP server "${server.name}" failed: ${formatError(error)}\n`);
        throw new TurnError(`The tools of the MCP server "${server.name}" are not available.`);
      });
      return Object.entries(tools).map(([name, tool]) => ({ server, name: toToolName(name), tool }));
    });
    const all = (await Promise.all(lists)).flat();
    return Object.fromEntries(
      all.map(({ server, name, tool }) => {
        const isShared =
          taken.includes(name) || all.some((other) => other.name === name && other.server !== server);
        const shown = isShared ? toToolName(`${server.name}_${name}`) : name;
        return [
          shown,
          guardTool({ shown, fullName: `${server.name}/${name}` }, tool, server.config, turnContext),
        ];
      }),
    );
  }

  async close(): Promise<void> {
    await Promise.all(this.#servers.map((server) => server.close()));
  }
}

function guardTool(
  { shown, fullName }: { shown: string; fullName: string },
  tool: McpTool,
  { approve }: McpServerConfig,
  turnContext: TurnContext,
): Tool {
  const isReadOnly = readOnlySchema.safeParse(tool.metadata).success;
  const needsApproval = approve === "always" || (approve === "writes" && !isReadOnly);
  return {
    description: tool.description,
    // The two packages may have separate copies of this type.
    inputSchema: tool.inputSchema as Tool["inputSchema"],
    async execute(input, options): Promise<string> {
      const text = JSON.stringify(input, null, 2);
      if (needsApproval && !(await turnContext.approve({ title: fullName, text, tool: fullName })))
        return REFUSAL;
      // The arguments are private, so a caller sees only the tool's name.
      turnContext.send({ type: "progress", text: `Using ${shown}` });
      const span = turnContext.trace.startSpan({ kind: "tool", name: fullName, input: text });
      const limits = [AbortSignal.timeout(CALL_TIMEOUT_MS), options.abortSignal ?? []].flat();
      try {
        const result = (await tool.execute(input, {
          ...options,
          abortSignal: AbortSignal.any(limits),
        })) as CallToolResult;
        const output = resultAsText(result);
        span.end(result.isError ? "failed" : "completed", output);
        return output;
      } catch (error) {
        span.end("failed", formatError(error));
        throw error;
      }
    },
  };
}

/** The chat-completions API takes only text as a tool's result. */
function resultAsText(result: CallToolResult): string {
  const parts = "toolResult" in result ? [] : result.content;
  const texts = parts.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource" && "text" in part.resource) return `${part.resource.text}`;
    return "uri" in part ? `${part.uri}` : `[A part of the type "${part.type}" is left out.]`;
  });
  const text = texts.join("\n") || JSON.stringify(result.structuredContent ?? result.toolResult ?? "");
  return `${result.isError ? "The tool failed: " : ""}${truncateToolResult(text)}`;
}
