import { publishRecords } from "@/lib/client/publish";
import type { Mailroom } from "@/lib/client/sdk/mailroom";
import { readRecord } from "@/lib/network/ens-records";
import { NotAllowedError } from "@/lib/network/ens-setters";
import { RECORD } from "@/lib/protocol/records";

/** Publishes the A2A URL in ENS, if gas is free (a faucet), none is set, and the agent's key may write it. */
export async function advertise(
  { agent: { network, signer, identity } }: Mailroom,
  url: string,
): Promise<void> {
  if (!network.faucet || (await readRecord(network, identity.name, RECORD.a2aEndpoint))) return;
  await publishRecords(network, signer, identity.name, { [RECORD.a2aEndpoint]: url }).catch(
    (error: unknown) => {
      if (!(error instanceof NotAllowedError)) throw error;
    },
  );
}
