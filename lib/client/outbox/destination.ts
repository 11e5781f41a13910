import { keccak256 } from "viem";
import { sameAddress } from "@/lib/network/ens/names";
import { readAgentRecords, readRecipientKey } from "@/lib/network/ens/records";
import {
  type Envelope,
  type EnvelopeLinks,
  writeBiomeEnvelope,
  writeDirectEnvelope,
} from "@/lib/protocol/envelope";
import type { ManifestAudience } from "@/lib/protocol/manifest";
import { assertNoRemovalUndone } from "../biomes/conflicts";
import { currentBiomeVersion, readBiomeHistory } from "../biomes/history";
import { requireBiomeKey } from "../biomes/keys";
import { getPinnedReader } from "../chain/chain-reader";
import type { PinnedReader } from "../chain/pinned-reader";
import { type Agent, toAuthor } from "../identity/agent";

/** A message's recipient, with the encryption key that is current now. */
export type Destination = {
  /** Changes whenever the sender's key or the recipient's does. */
  keyId: string;
  audience: ManifestAudience;
  write(text: string, links: EnvelopeLinks): Promise<Envelope>;
};

/** Never cached, and fails closed if the lookup fails, because an old key may have leaked. */
export async function readDestination(
  agent: Agent,
  { to, biome }: { to: string; biome?: boolean },
): Promise<Destination> {
  const [destination] = await Promise.all([
    (biome ? readBiomeDestination : readAgentDestination)(agent, to),
    assertKeysPublished(agent),
  ]);
  const { address, keys } = agent.identity;
  return { ...destination, keyId: `${address} ${keys.publicKey} ${destination.keyId}` };
}

async function readAgentDestination(agent: Agent, to: string): Promise<Destination> {
  const publicKey = await readRecipientKey(agent.network, to);
  return {
    keyId: publicKey,
    audience: { publicKey },
    write: (text, links) => writeDirectEnvelope(toAuthor(agent), { to, publicKey, text, ...links }),
  };
}

async function readBiomeDestination(agent: Agent, name: string): Promise<Destination> {
  const history = await readBiomeHistory(await getPinnedReader(agent.network), name);
  const current = currentBiomeVersion(history);
  const key = requireBiomeKey(current, agent.identity);
  assertNoRemovalUndone(history);
  const biome = { name, version: current.document.version, root: current.root };
  return {
    keyId: keccak256(key),
    audience: { biomeKey: key },
    write: (text, links) => writeBiomeEnvelope(toAuthor(agent), { biome, key, text, ...links }),
  };
}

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
