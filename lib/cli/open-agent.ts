import { createClient, custom } from "viem";
import { DEFAULT_CONSOLE_URL, parseConsoleUrl } from "@/lib/api/console-network";
import { connectToConsole, createConnectedAgent } from "@/lib/client/chain/connection";
import { keyFileToIdentity } from "@/lib/client/identity/key-file";
import { createWalletSigner } from "@/lib/network/rpc/signer";
import { AgentClient } from "@/lib/sdk/agent-client";
import { keyFileToAccount, openKeystore } from "@/lib/sdk/keystore";

/** The options that every command with `--key` has. */
export type AgentCommandOptions = { key: string; url?: string; json?: boolean };

export async function openAgentClient({ key, url }: AgentCommandOptions): Promise<AgentClient> {
  const { keystore, file } = openKeystore(key);
  const connection = await connectToConsole(parseConsoleUrl(url ?? file.url ?? DEFAULT_CONSOLE_URL));
  const transport = custom(connection.network.client, { retryCount: 0 });
  const wallet = createClient({ account: keyFileToAccount(file), transport });
  const signer = createWalletSigner(connection.network, wallet);
  const agent = createConnectedAgent(connection, keyFileToIdentity(file), signer);
  return AgentClient.open(agent, connection, keystore);
}
