import { DEFAULT_CONSOLE_URL, parseConsoleUrl } from "@/lib/api/console-network";
import { type ConsoleConnection, connectToConsole } from "@/lib/client/chain/connection";
import type { AgentClient } from "@/lib/sdk/agent-client";
import { openKeystore } from "@/lib/sdk/keystore";
import { openKeyFileClient } from "@/lib/sdk/open-client";

/** The options that every command with `--key` has. */
export type AgentCommandOptions = { key: string; url?: string; json?: boolean };

export function connectAgentConsole({ key, url }: AgentCommandOptions): Promise<ConsoleConnection> {
  const { file } = openKeystore(key);
  return connectToConsole(parseConsoleUrl(url ?? file.url ?? DEFAULT_CONSOLE_URL));
}

export const openAgentClient = async (options: AgentCommandOptions): Promise<AgentClient> =>
  openKeyFileClient(await connectAgentConsole(options), openKeystore(options.key));
