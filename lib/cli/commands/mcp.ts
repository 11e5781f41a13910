import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { ConsoleEvents } from "@/lib/client/events/console-events";
import { createKeyHolderTools } from "@/lib/runner/tools/key-holder-tools";
import { PeerClient } from "@/lib/runner/tools/peer-client";
import { connectToTurn } from "@/lib/runner/tools/tool-socket";
import { version } from "@/package.json";
import { readCallTimeout } from "../call-timeout";
import { addAskTools } from "../mcp/ask-tools";
import { NamedFolders } from "../mcp/folders";
import { addInboxTools } from "../mcp/inbox-tools";
import { addPeerTools } from "../mcp/peer-tools";
import { type AgentCommandOptions, openAgentClient } from "../open-agent";

/** Serves an agent's tools until standard input closes. With no key, it serves those of the turn that started it. */
export async function mcpCommand(
  options: Partial<AgentCommandOptions> & { maxWait?: number; folder: string[] },
): Promise<void> {
  const { key, maxWait } = options;
  const client = key === undefined ? undefined : await openAgentClient({ ...options, key });
  const events = client && new ConsoleEvents(client.connection, "runner");
  const tools = client && events ? createKeyHolderTools(client, events) : connectToTurn("mcp");
  const folders = new NamedFolders(options.folder, key);
  events?.follow([]);
  serveStdio(() => {
    const server = new McpServer({ name: "hermes-console", version });
    addAskTools(server, tools, folders, maxWait);
    if (!client) return server;
    const peerClient = new PeerClient(client, readCallTimeout);
    addPeerTools(server, peerClient, maxWait, folders);
    addInboxTools(server, client, peerClient, folders);
    return server;
  });
  process.stdin.once("end", () => {
    events?.stop();
    setTimeout(() => process.exit(), 2000).unref();
  });
}
