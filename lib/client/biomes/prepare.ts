import { uploadBlob } from "@/lib/network/blobs";
import { readRecipientKey } from "@/lib/network/ens-records";
import type { RecordUpdate, RecordValues } from "@/lib/network/ens-setters";
import { writeAnimus } from "@/lib/protocol/animus";
import { type BiomeDraft, hasMember, type Member, needsNewKey, writeBiome } from "@/lib/protocol/biome";
import { systemEntropy } from "@/lib/protocol/box";
import { encodeDocument } from "@/lib/protocol/document";
import { LIMITS, LimitError } from "@/lib/protocol/limits";
import { RECORD } from "@/lib/protocol/records";
import { type Agent, authorOf } from "../agent";
import type { Lookups } from "../lookups";
import { isValid } from "../pinned";
import { lineageRecord, type Succession } from "../records/lineage";
import type { Reads } from "../records/publication";
import { needsResealing, textToReseal } from "../texts/crossings";
import { readAnimusVersions } from "../texts/versions";
import { type BiomeChange, type BiomeState, type Charter, sameJson } from "./change";
import { latestRevision, type Revision } from "./crossings";
import { type BiomeHistory, ownersDocuments } from "./history";
import { currentKey, keyIdOf, keyIn } from "./keys";
import { transferredMembers } from "./transferred";

const newBiomeKey = (): Uint8Array => systemEntropy.randomBytes(32);

/** `update` is missing if there is nothing to publish. */
export type PreparedBiome = { update: RecordUpdate | undefined; reads: Reads };

const readsOf = (name: string, agents: string[]): Reads => ({
  records: [RECORD.biomeRoot, RECORD.biomeVersion, RECORD.animus].map((key) => [name, key]),
  agents,
});

/** Signs and uploads a new biome's first document, and returns the records that point to it. */
export async function prepareBiome(
  owner: Agent,
  lookups: Lookups,
  name: string,
  { goal, rules, members }: Charter & { members: string[] },
): Promise<PreparedBiome> {
  const { name: ens, keys } = owner.identity;
  const names = members.filter((member) => member !== ens);
  const all = [{ ens, pubkey: keys.publicKey }, ...(await newcomers(lookups, names, 1))];
  const values = await storeBiome(owner, { name, goal, rules, version: 1, members: all }, newBiomeKey());
  return { update: { name, values }, reads: readsOf(name, [name, ens, ...names]) };
}

export type BiomeEdit = {
  change?: BiomeChange;
  animus?: string;
  /** Members' new public keys, by name, that the same transaction will publish. */
  coming?: ReadonlyMap<string, string>;
};

/**
 * Signs and uploads a biome's next document, its Animus, or both. Every edit also repairs conflicting writes:
 * it restores an overwritten change, and re-seals the Animus with the current key.
 */
export async function prepareEdit(
  owner: Agent,
  lookups: Lookups,
  history: BiomeHistory,
  { change, animus, coming = new Map() }: BiomeEdit,
): Promise<PreparedBiome> {
  const { name, versions } = history;
  const { identity, network } = owner;
  const latest = latestRevision(history);
  const { document, crossed, intended } = latest;
  if (document.ownerEns !== identity.name) {
    const what = animus === undefined ? "change" : "write the Animus of";
    throw new Error(`Only ${document.ownerEns}, its owner, can ${what} ${name}.`);
  }
  // After a conflict, posts may be sealed with either write's key, so a new key replaces both.
  const isUnsound =
    crossed || !versions.slice(-1).every(isValid) || document.ownerPubkey !== identity.keys.publicKey;
  const state = change || isUnsound ? await applyChange(lookups, history, latest, change, coming) : intended;
  const wantsNewKey = isUnsound || change?.newKey || needsNewKey(document.members, state.members);
  const isChanged = wantsNewKey || !sameJson(partsOf(state), partsOf(document));
  const kept = isChanged || animus === undefined ? keyIn(document, identity) : currentKey(latest, identity);
  const key = (!wantsNewKey && kept) || newBiomeKey();

  const texts = await readAnimusVersions(lookups, history, [identity]);
  // Left under the old key, the Animus would be readable by a removed member but not by a new one.
  const isDue = key === kept ? needsResealing(texts, keyIdOf(key)) : isChanged;
  const text = animus ?? (isDue ? textToReseal(texts) : undefined);

  const values: RecordValues = {};
  const successions: Succession[] = [];
  if (isChanged) {
    const version = Math.max(...ownersDocuments(history).map((each) => each.version)) + 1;
    const stored = await storeBiome(owner, { ...partsOf(state), name, version }, key);
    Object.assign(values, stored);
    successions.push({ root: stored[RECORD.biomeRoot], after: versions });
  }
  if (text !== undefined) {
    const sealed = await writeAnimus(authorOf(owner), { biomeName: name, key, text });
    const root = await uploadBlob(network.blobs, encodeDocument(sealed));
    values[RECORD.animus] = root;
    successions.push({ root, after: texts });
  }
  return {
    update:
      successions.length > 0 ? { name, values: { ...values, ...lineageRecord(successions) } } : undefined,
    reads: readsOf(name, isChanged ? state.members.map(({ ens }) => ens) : [identity.name]),
  };
}

const partsOf = ({ goal, rules, members }: BiomeState): BiomeState => ({ goal, rules, members });

async function applyChange(
  lookups: Lookups,
  history: BiomeHistory,
  { document: { name, ownerEns }, intended }: Revision,
  { add = [], remove = [], goal = intended.goal, rules = intended.rules }: BiomeChange = {},
  coming: ReadonlyMap<string, string>,
): Promise<BiomeState> {
  if (remove.includes(ownerEns)) throw new Error(`${ownerEns} owns ${name}, and cannot be removed from it.`);
  const leaving = [...remove, ...(await transferredMembers(lookups, history))];
  const staying = intended.members.filter(({ ens }) => !leaving.includes(ens));
  const joining = add.filter((ens) => !hasMember({ members: staying }, ens) && !remove.includes(ens));
  const members = await Promise.all([
    ...staying.map(async ({ ens, pubkey }) => ({
      ens,
      pubkey: coming.get(ens) ?? (await lookups.records(ens)).publicKey ?? pubkey,
    })),
    newcomers(lookups, joining, staying.length),
  ]);
  return { goal, rules, members: members.flat() };
}

async function newcomers(lookups: Lookups, names: string[], present: number): Promise<Member[]> {
  const unique = [...new Set(names)];
  if (present + unique.length > LIMITS.biomeMembers)
    throw new LimitError("The biome is over the limit of 1,000 members.");
  return Promise.all(
    unique.map(async (ens) => ({
      ens,
      pubkey: (await lookups.records(ens)).publicKey ?? (await readRecipientKey(lookups.ledger, ens)),
    })),
  );
}

async function storeBiome(owner: Agent, draft: BiomeDraft, key: Uint8Array) {
  const document = await writeBiome(authorOf(owner), draft, key);
  const root = await uploadBlob(owner.network.blobs, encodeDocument(document));
  return { [RECORD.biomeRoot]: root, [RECORD.biomeVersion]: `${draft.version}` };
}
