import { sameAddress } from "@/lib/network/ens/names";
import { readAgentRecords } from "@/lib/network/ens/records";
import { KeyError } from "@/lib/protocol/errors";
import type { Agent } from "../agent";
import type { PinnedReader } from "../chain/pinned-reader";

/** Throws unless the name publishes this agent's address and key. Readers would refuse its messages. */
export async function assertKeysPublished(
  { network, identity }: Agent,
  reader?: PinnedReader,
): Promise<void> {
  const { name } = identity;
  const { address, publicKey } = await (reader?.records(name) ?? readAgentRecords(network, name));
  if (!publicKey) throw new KeyError("NOT_REGISTERED", `${name} has not published its keys on this network.`);
  if (publicKey !== identity.keys.publicKey)
    throw new KeyError("KEYS_ROTATED", `${name} has moved to other keys, so these ones cannot send for it.`);
  if (sameAddress(address, identity.address)) return;
  const message = `${name} does not point to this agent's account. Its owner can repair its records.`;
  throw new KeyError("WRONG_ADDRESS", message);
}
