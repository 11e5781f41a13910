import { createClient, custom } from "viem";
import { type ConsoleConnection, createConnectedAgent } from "@/lib/client/chain/connection";
import { keyFileToIdentity } from "@/lib/client/identity/key-file";
import { createWalletSigner } from "@/lib/network/rpc/signer";
import { AgentClient } from "./agent-client";
import { keyFileToAccount, type openKeystore } from "./keystore";

/** Opens the agent of a key file on a connection, which any number of agents may share. */
export function openKeyFileClient(
  connection: ConsoleConnection,
  { keystore, file }: ReturnType<typeof openKeystore>,
): Promise<AgentClient> {
  const transport = custom(connection.network.client, { retryCount: 0 });
  const wallet = createClient({ account: keyFileToAccount(file), transport });
  const signer = createWalletSigner(connection.network, wallet);
  const agent = createConnectedAgent(connection, keyFileToIdentity(file), signer);
  return AgentClient.open(agent, connection, keystore);
}
