import { canWriteRecord } from "@/lib/network/ens/write-records";
import type { Signer } from "@/lib/network/rpc/signer";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Agent } from "../../agent";
import { prepareBiomeEdit } from "../../biome-admin/prepare";
import { latestBiomeRevision } from "../../biomes/conflicts";
import type { BiomeDirectory } from "../../biomes/discovery/directory";
import { ownerSignedDocuments, readBiomeHistory } from "../../biomes/history";
import type { PinnedReader } from "../../chain/pinned-reader";
import { getContentForRepair } from "../../chain/record-versions";
import { prepareAnima } from "../../instructions/anima";
import { chooseRecordWriter } from "../../records/ens-writes";
import type { PreparedUpdates } from "../../records/publisher";
import { checkAgentRecords } from "../health";

export type PreparedRotation = PreparedUpdates & {
  /** The biomes that the agents own, by name, each with its owner. */
  owned: Map<string, Agent>;
  /** Biomes that the agents may own, but that cannot be rekeyed because their document is unreadable. */
  unreadable: string[];
};

type RotationRequest = {
  wallet: Signer;
  /** The agents, already holding their new keys. */
  agents: Agent[];
  directory: BiomeDirectory;
  /** Names that may be biomes. Called only when the directory search is incomplete. */
  knownBiomes(): Promise<string[]>;
  /** Skips everything that needs an upload, which a console rejects while the name points elsewhere. */
  recordsOnly?: boolean;
};

/**
 * Prepares every update that the agents need: their records, their Animas and the biomes that they own. It is
 * idempotent, because it reads the chain and skips what is done. So the same call starts a rotation, finishes
 * an interrupted one, and repairs one that conflicted with another write.
 */
export async function prepareRotation(
  reader: PinnedReader,
  request: RotationRequest,
): Promise<PreparedRotation> {
  const { wallet, agents, directory, knownBiomes, recordsOnly } = request;
  const { chain } = reader;
  const pendingKeys = new Map(agents.map(({ identity }) => [identity.name, identity.keys.publicKey]));
  const agentNames = [...pendingKeys.keys()];
  const rotation: PreparedRotation = {
    updates: [],
    reads: { records: [], agents: [...agentNames] },
    owned: new Map(),
    unreadable: [],
  };
  const { updates, reads, owned, unreadable } = rotation;
  // One at a time, because a wallet that signs for an agent can show only one prompt.
  for (const agent of agents) {
    const { name } = agent.identity;
    const wrong = (await checkAgentRecords(chain, agent.identity)).filter(({ ok }) => !ok);
    // An unreadable Anima does not block a rotation. `readAgentStatus` reports it later.
    const anima = recordsOnly ? {} : await prepareAnima(agent, reader);
    const values = { ...Object.fromEntries(wrong.map(({ key, expected }) => [key, expected])), ...anima };
    reads.records.push([name, RECORD_KEY.anima]);
    if (Object.keys(values).length === 0) continue;
    const writer = await chooseRecordWriter(chain, name, wallet, agent.signer);
    updates.push({ update: { name, values }, writer });
  }
  if (recordsOnly) return rotation;

  await directory.refresh(reader, agentNames);
  const isSearchComplete = directory.complete && !chain.retention.missing;
  const names = new Set(directory.biomesOf(agentNames).concat(isSearchComplete ? [] : await knownBiomes()));
  for (const history of await Promise.all([...names].map((name) => readBiomeHistory(reader, name)))) {
    const { name } = history;
    const last = history.versions.at(-1);
    const ownerEns = ownerSignedDocuments(history).at(-1)?.ownerEns;
    const owner = agents.find(({ identity }) => identity.name === ownerEns);
    // A biome whose name has been transferred can no longer be changed, so it is skipped.
    const isWritable = ({ address }: Signer) => canWriteRecord(chain, address, name, RECORD_KEY.biomeRoot);
    if (last?.state === "pending" && (owner || !ownerEns) && (await isWritable(wallet)))
      unreadable.push(name);
    if (!owner || !getContentForRepair(last)) continue;
    const writer = await chooseRecordWriter(chain, name, wallet, owner.signer);
    if (!(await isWritable(writer))) continue;
    const isStale = latestBiomeRevision(history).document.members.some(
      ({ ens, pubkey }) => (pendingKeys.get(ens) ?? pubkey) !== pubkey,
    );
    const change = isStale ? {} : undefined;
    const prepared = await prepareBiomeEdit(owner, reader, history, { change, pendingKeys });
    owned.set(name, owner);
    reads.records.push(...prepared.reads.records);
    reads.agents.push(...prepared.reads.agents);
    if (prepared.update) updates.push({ update: prepared.update, writer });
  }
  return rotation;
}
