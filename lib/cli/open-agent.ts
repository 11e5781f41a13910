import { createClient, custom } from "viem";
import { agentAt, linkConsole } from "@/lib/client/console";
import { identityOf } from "@/lib/client/key-file";
import { Mailroom } from "@/lib/client/sdk/mailroom";
import { accountOf, openKeystore } from "@/lib/client/sdk/open-key-file";
import { DEFAULT_CONSOLE_URL, parseConsoleUrl } from "@/lib/network/console-network";
import { walletSigner } from "@/lib/network/signer";

/** The options that every command with `--key` has. */
export type AgentOptions = { key: string; url?: string; json?: boolean };

export async function openAgent({ key, url }: AgentOptions): Promise<Mailroom> {
  const { keystore, file } = openKeystore(key);
  const link = await linkConsole(parseConsoleUrl(url ?? file.url ?? DEFAULT_CONSOLE_URL));
  const wallet = createClient({
    account: accountOf(file),
    transport: custom(link.network.client, { retryCount: 0 }),
  });
  return Mailroom.open(agentAt(link, identityOf(file), walletSigner(link.network, wallet)), link, keystore);
}
