import { uploadBlob } from "@/lib/network/blobs";
import { assertMayWrite, NotAllowedError, type RecordUpdate } from "@/lib/network/ens-setters";
import type { Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/signer";
import { writeAnima } from "@/lib/protocol/anima";
import { encodeDocument } from "@/lib/protocol/document";
import { RECORD } from "@/lib/protocol/records";
import { type Agent, authorOf } from "../agent";
import { BiomeDirectory } from "../biomes/directory";
import { currentVersion, readBiomeHistory, validVersions } from "../biomes/history";
import { prepareChange } from "../biomes/prepare";
import { lookUp } from "../chain-reader";
import type { Lookups } from "../lookups";
import { isValid } from "../pinned";
import { publishUpdates, recordsOf, writerFor } from "../publish";
import { readAnimaVersions } from "../texts/versions";

/** Record updates, each with the account that must sign it. */
type Updates = { writer: Signer; update: RecordUpdate }[];

export type Rotation = {
  updates: Updates;
  /** Biomes that may be the agents', and cannot get a new key because their documents cannot be read yet. */
  unreadable: string[];
  /** Whether the directory could be searched in full. */
  searched: boolean;
};

/**
 * All that must be published for `agents`, who already hold their new keys, to be whole: their records,
 * their Animas, and the biomes that they own. It is worked out from the chain and leaves out what is done,
 * so the same call starts a rotation and finishes an interrupted one. `knownBiomes` is asked for names that may
 * be biomes when the directory cannot be searched in full.
 */
export async function prepareRotation(
  network: Network,
  wallet: Signer,
  agents: Agent[],
  knownBiomes: () => Promise<string[]>,
): Promise<Rotation> {
  const lookups = await lookUp(network);
  const coming = new Map(agents.map(({ identity }) => [identity.name, identity.keys.publicKey]));
  const updates: Updates = [];
  const unreadable: string[] = [];
  // One at a time, because a wallet that signs for an agent can show only one prompt.
  for (const agent of agents) {
    const update = await agentUpdate(lookups, agent);
    if (update) updates.push({ update, writer: await writerFor(network, update.name, wallet, agent.signer) });
  }
  const directory = await new BiomeDirectory().refresh(lookups, [...coming.keys()]);
  const searched = directory.whole && !network.retention.missing;
  const names = new Set([...directory.listing([...coming.keys()]), ...(searched ? [] : await knownBiomes())]);
  for (const history of await Promise.all([...names].map((name) => readBiomeHistory(lookups, name)))) {
    const { name } = history;
    const last = history.versions.at(-1);
    const ownerEns = validVersions(history).at(-1)?.document.ownerEns;
    const owner = agents.find(({ identity }) => identity.name === ownerEns);
    if (last?.state === "pending" && (owner || !ownerEns) && (await mayWrite(network, wallet, name)))
      unreadable.push(name);
    if (!owner || !last || !isValid(last)) continue;
    const { members } = currentVersion(history).document;
    const writer = await writerFor(network, name, wallet, owner.signer);
    if (
      members.every(({ ens, pubkey }) => (coming.get(ens) ?? pubkey) === pubkey) ||
      !(await mayWrite(network, writer, name))
    )
      continue;
    const update = await prepareChange(owner, lookups, history, {}, coming);
    if (update) updates.push({ update, writer });
  }
  return { updates, unreadable, searched };
}

/** Agents come before biomes, so a biome's document is never published ahead of the address that signed it. */
export async function publishRotation(network: Network, { updates }: Rotation): Promise<void> {
  for (let rest = updates; rest[0]; ) {
    const { writer } = rest[0];
    const end = rest.findIndex((entry) => entry.writer.address !== writer.address);
    const together = end < 0 ? rest : rest.slice(0, end);
    await publishUpdates(
      network,
      writer,
      together.map(({ update }) => update),
    );
    rest = rest.slice(together.length);
  }
}

async function agentUpdate(lookups: Lookups, agent: Agent): Promise<RecordUpdate | undefined> {
  const { identity, network } = agent;
  const { name, keys } = identity;
  const [{ publicKey }, animas] = await Promise.all([
    lookups.records(name),
    readAnimaVersions(lookups, identity),
  ]);
  const values = publicKey === keys.publicKey ? {} : recordsOf(network, identity);
  // An Anima that cannot be read now does not hold up a rotation. The agent's health reports it later.
  const anima = animas.at(-1);
  if (anima && isValid(anima) && anima.text !== undefined && anima.sealedTo !== keys.publicKey) {
    values[RECORD.anima] = await uploadBlob(
      network.blobs,
      encodeDocument(await writeAnima(authorOf(agent), anima.text)),
    );
  }
  return Object.keys(values).length > 0 ? { name, values } : undefined;
}

/** A biome whose name has passed to someone else is no longer ours to change. */
function mayWrite(network: Network, writer: Signer, name: string): Promise<boolean> {
  return assertMayWrite(network, writer.address, name, RECORD.biomeRoot).then(
    () => true,
    (error: unknown) => {
      if (error instanceof NotAllowedError) return false;
      throw error;
    },
  );
}
