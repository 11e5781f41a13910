// An MCP server on the official SDK. It speaks on standard input and output, unless it is imported.
import { writeFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

const reply = (text) => ({ content: [{ type: "text", text }] });

export function createServer() {
  const server = new McpServer({ name: "notes", version: "1.0.0" });
  const readOnly = { annotations: { readOnlyHint: true } };
  server.registerTool(
    "add",
    { ...readOnly, inputSchema: z.object({ a: z.number(), b: z.number() }) },
    ({ a, b }) => reply(`${a + b}`),
  );
  server.registerTool("save", { inputSchema: z.object({ path: z.string() }) }, ({ path }) => {
    writeFileSync(path, "Saved");
    return reply("Saved");
  });
  server.registerTool("crash", readOnly, () => process.exit(1));
  return server;
}

if (process.argv[1] === import.meta.filename) serveStdio(createServer);
