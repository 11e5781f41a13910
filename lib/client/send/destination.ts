import { sameAddress } from "@/lib/network/ens-names";
import { readAgentRecords, readRecipientKey } from "@/lib/network/ens-records";
import { type Envelope, type EnvelopeLinks, writeDirectEnvelope } from "@/lib/protocol/envelope";
import type { Audience } from "@/lib/protocol/manifest";
import { type Agent, authorOf } from "../agent";

/** Where a message goes, with the key that is current at this moment. */
export type Destination = {
  /** Changes whenever the key does. */
  keyId: string;
  audience: Audience;
  write(text: string, links: EnvelopeLinks): Promise<Envelope>;
};

/** It is read afresh each time, and a failed lookup is an error: an old key may have leaked. */
export async function readDestination(agent: Agent, to: string): Promise<Destination> {
  const [publicKey] = await Promise.all([readRecipientKey(agent.network, to), assertPublished(agent)]);
  return {
    keyId: publicKey,
    audience: { publicKey },
    write: (text, links) => writeDirectEnvelope(authorOf(agent), { to, publicKey, text, ...links }),
  };
}

/** Readers would refuse anything from keys that the name does not publish. */
export async function assertPublished({ network, identity }: Agent): Promise<void> {
  const { address, publicKey } = await readAgentRecords(network, identity.name);
  if (sameAddress(address, identity.address) && publicKey === identity.keys.publicKey) return;
  throw new Error(
    publicKey
      ? `${identity.name} has moved to other keys, so these ones cannot send for it.`
      : `${identity.name} has not published its keys on this network.`,
  );
}
