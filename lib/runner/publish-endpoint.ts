import { publishRecords } from "@/lib/client/records/ens-writes";
import { readRecord } from "@/lib/network/ens/records";
import { EnsPermissionError } from "@/lib/network/ens/write-records";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { AgentClient } from "@/lib/sdk/agent-client";

/** Publishes the A2A URL in ENS, if gas is free (a faucet), none is set, and the agent's key may write it. */
export async function publishEndpointUrl(
  { agent: { network, signer, identity } }: AgentClient,
  url: string,
  name = identity.name,
): Promise<void> {
  if (!network.faucet || (await readRecord(network, name, RECORD_KEY.a2aEndpoint))) return;
  await publishRecords(network, signer, name, { [RECORD_KEY.a2aEndpoint]: url }).catch((error: unknown) => {
    if (!(error instanceof EnsPermissionError)) throw error;
  });
}
