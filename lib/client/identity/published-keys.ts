import { sameAddress } from "@/lib/network/ens/names";
import { readAgentRecords } from "@/lib/network/ens/records";
import type { Agent } from "../agent";
import type { PinnedReader } from "../chain/pinned-reader";

/** Throws unless the name publishes this agent's address and key. Readers would refuse its messages. */
export async function assertKeysPublished(
  { network, identity }: Agent,
  reader?: PinnedReader,
): Promise<void> {
  const { address, publicKey } = await (reader?.records(identity.name) ??
    readAgentRecords(network, identity.name));
  if (sameAddress(address, identity.address) && publicKey === identity.keys.publicKey) return;
  if (publicKey === identity.keys.publicKey)
    throw new Error(
      `${identity.name} does not point to this agent's account. Its owner can repair its records.`,
    );
  throw new Error(
    publicKey
      ? `${identity.name} has moved to other keys, so these ones cannot send for it.`
      : `${identity.name} has not published its keys on this network.`,
  );
}
