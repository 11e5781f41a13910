import type { Signer } from "@/lib/network/signer";
import { RECORD } from "@/lib/protocol/records";
import type { Agent } from "../agent";
import { latestRevision } from "../biomes/crossings";
import type { BiomeDirectory } from "../biomes/directory";
import { ownersDocuments, readBiomeHistory } from "../biomes/history";
import { prepareEdit } from "../biomes/prepare";
import type { Lookups } from "../lookups";
import { contentOf } from "../pinned";
import { mayWrite, writerFor } from "../publish";
import type { Prepared } from "../records/publication";
import { prepareAnima } from "../texts/anima";
import { checkRecords } from "./health";

export type Rotation = Prepared & {
  /** The biomes that the agents own, by name, each with its owner. */
  owned: Map<string, Agent>;
  /** Biomes that the agents may own, but that cannot be rekeyed because their document is unreadable. */
  unreadable: string[];
};

type Request = {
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
export async function prepareRotation(lookups: Lookups, request: Request): Promise<Rotation> {
  const { wallet, agents, directory, knownBiomes, recordsOnly } = request;
  const { ledger } = lookups;
  const coming = new Map(agents.map(({ identity }) => [identity.name, identity.keys.publicKey]));
  const own = [...coming.keys()];
  const rotation: Rotation = {
    updates: [],
    reads: { records: [], agents: [...own] },
    owned: new Map(),
    unreadable: [],
  };
  const { updates, reads, owned, unreadable } = rotation;
  // One at a time, because a wallet that signs for an agent can show only one prompt.
  for (const agent of agents) {
    const { name } = agent.identity;
    const wrong = (await checkRecords(ledger, agent.identity)).filter(({ ok }) => !ok);
    // An unreadable Anima does not block a rotation. `readAgentStatus` reports it later.
    const anima = recordsOnly ? {} : await prepareAnima(agent, lookups);
    const values = { ...Object.fromEntries(wrong.map(({ key, expected }) => [key, expected])), ...anima };
    reads.records.push([name, RECORD.anima]);
    if (Object.keys(values).length > 0)
      updates.push({ update: { name, values }, writer: await writerFor(ledger, name, wallet, agent.signer) });
  }
  if (recordsOnly) return rotation;

  await directory.refresh(lookups, own);
  const searched = directory.whole && !ledger.retention.missing;
  const names = new Set([...directory.listing(own), ...(searched ? [] : await knownBiomes())]);
  for (const history of await Promise.all([...names].map((name) => readBiomeHistory(lookups, name)))) {
    const { name } = history;
    const last = history.versions.at(-1);
    const ownerEns = ownersDocuments(history).at(-1)?.ownerEns;
    const owner = agents.find(({ identity }) => identity.name === ownerEns);
    // A biome whose name has been transferred can no longer be changed, so it is skipped.
    const isWritable = ({ address }: Signer) => mayWrite(ledger, address, name, RECORD.biomeRoot);
    if (last?.state === "pending" && (owner || !ownerEns) && (await isWritable(wallet)))
      unreadable.push(name);
    if (!owner || !contentOf(last)) continue;
    const writer = await writerFor(ledger, name, wallet, owner.signer);
    if (!(await isWritable(writer))) continue;
    const isStale = latestRevision(history).document.members.some(
      ({ ens, pubkey }) => (coming.get(ens) ?? pubkey) !== pubkey,
    );
    const prepared = await prepareEdit(owner, lookups, history, { change: isStale ? {} : undefined, coming });
    owned.set(name, owner);
    reads.records.push(...prepared.reads.records);
    reads.agents.push(...prepared.reads.agents);
    if (prepared.update) updates.push({ update: prepared.update, writer });
  }
  return rotation;
}
