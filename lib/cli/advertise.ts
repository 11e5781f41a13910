import { publishRecords } from "@/lib/client/publish";
import type { Mailroom } from "@/lib/client/sdk/mailroom";
import { readRecord } from "@/lib/network/ens-records";
import { NotAllowedError } from "@/lib/network/ens-setters";
import { RECORD } from "@/lib/protocol/records";

/** Puts the endpoint's address into ENS, where that is free, none is there, and the agent's own key may. */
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
