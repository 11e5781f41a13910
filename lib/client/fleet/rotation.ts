import { uploadBlob } from "@/lib/network/blobs";
import { assertMayWrite, NotAllowedError, type RecordUpdate } from "@/lib/network/ens-setters";
import type { Network } from "@/lib/network/network";
import type { Signer } from "@/lib/network/signer";
import { writeAnima } from "@/lib/protocol/anima";
import { encodeDocument } from "@/lib/protocol/document";
import { RECORD } from "@/lib/protocol/records";
import { type Agent, authorOf } from "../agent";
import { BiomeDirectory } from "../biomes/directory";
import { currentVersion, readBiomeHistory } from "../biomes/history";
import { prepareChange } from "../biomes/prepare";
import { lookUp } from "../chain-reader";
import type { Lookups } from "../lookups";
import { isValid } from "../pinned";
import { publishUpdates, recordsOf, writerFor } from "../publish";
import { readAnimaVersions } from "../texts/versions";

/** Record updates, each with the account that must sign it. */
export type Rotation = { writer: Signer; update: RecordUpdate }[];

/**
 * All that must be published for `agents`, who already hold their new keys, to be whole: their records,
 * their Animas, and the biomes that they own. It is worked out from the chain and leaves out what is done,
 * so the same call starts a rotation and finishes an interrupted one.
 */
export async function prepareRotation(network: Network, wallet: Signer, agents: Agent[]): Promise<Rotation> {
  const lookups = await lookUp(network);
  const coming = new Map(agents.map(({ identity }) => [identity.name, identity.keys.publicKey]));
  const rotation: Rotation = [];
  // One at a time, because a wallet that signs for an agent can show only one prompt.
  for (const agent of agents) {
    const update = await agentUpdate(lookups, agent);
    if (update)
      rotation.push({ update, writer: await writerFor(network, update.name, wallet, agent.signer) });
  }
  for (const name of (await new BiomeDirectory().refresh(lookups)).listing([...coming.keys()])) {
    const history = await readBiomeHistory(lookups, name);
    const last = history.versions.at(-1);
    const owner =
      last && isValid(last) && agents.find(({ identity }) => identity.name === last.document.ownerEns);
    if (!owner) continue;
    const { members } = currentVersion(history).document;
    const writer = await writerFor(network, name, wallet, owner.signer);
    if (
      members.every(({ ens, pubkey }) => (coming.get(ens) ?? pubkey) === pubkey) ||
      !(await mayWrite(network, writer, name))
    )
      continue;
    const update = await prepareChange(owner, lookups, history, {}, coming);
    if (update) rotation.push({ update, writer });
  }
  return rotation;
}

/** Agents come before biomes, so a biome's document is never published ahead of the address that signed it. */
export async function publishRotation(network: Network, rotation: Rotation): Promise<void> {
  for (let rest = rotation; rest[0]; ) {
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
