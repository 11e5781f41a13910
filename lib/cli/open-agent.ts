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
  const link = await connectToConsole(parseConsoleUrl(url ?? file.url ?? DEFAULT_CONSOLE_URL));
  const wallet = createClient({
    account: keyFileToAccount(file),
    transport: custom(link.network.client, { retryCount: 0 }),
  });
  return AgentClient.open(
    createConnectedAgent(link, keyFileToIdentity(file), createWalletSigner(link.network, wallet)),
    link,
    keystore,
  );
}
