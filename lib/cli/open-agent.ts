import { createClient, custom } from "viem";
import { connectToConsole, createConnectedAgent } from "@/lib/client/console";
import { keyFileToIdentity } from "@/lib/client/key-file";
import { AgentClient } from "@/lib/client/sdk/mailroom";
import { keyFileToAccount, openKeystore } from "@/lib/client/sdk/open-key-file";
import { DEFAULT_CONSOLE_URL, parseConsoleUrl } from "@/lib/network/console-network";
import { createWalletSigner } from "@/lib/network/signer";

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
