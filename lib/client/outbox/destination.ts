import { keccak256 } from "viem";
import { readRecipientKey } from "@/lib/network/ens/records";
import {
  createBiomeEnvelope,
  createDirectEnvelope,
  type Envelope,
  type EnvelopeLinks,
} from "@/lib/protocol/envelope";
import type { ManifestAudience } from "@/lib/protocol/manifest";
import { type Agent, toAgentAuthor } from "../agent";
import { assertNoRemovalUndone } from "../biomes/conflicts";
import { currentBiomeVersion, readBiomeHistory } from "../biomes/history";
import { requireBiomeKey } from "../biomes/keys";
import { getPinnedReader } from "../chain/chain-reader";
import { assertKeysPublished } from "../identity/published-keys";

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
    write: (text, links) => createDirectEnvelope(toAgentAuthor(agent), { to, publicKey, text, ...links }),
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
    write: (text, links) => createBiomeEnvelope(toAgentAuthor(agent), { biome, key, text, ...links }),
  };
}
