import { readRecipientKey } from "@/lib/network/ens/records";
import type { RecordUpdate, RecordValues } from "@/lib/network/ens/write-records";
import { uploadBlob } from "@/lib/network/storage/blobs";
import { createSignedAnimus } from "@/lib/protocol/animus";
import {
  type BiomeDraft,
  type BiomeMember,
  createSignedBiome,
  hasMember,
  needsNewBiomeKey,
} from "@/lib/protocol/biome";
import type { BiomeChange, BiomeState, Charter } from "@/lib/protocol/biome-change";
import { systemClockAndRandom } from "@/lib/protocol/box";
import { sameJson } from "@/lib/protocol/canonical-json";
import { encodeDocument } from "@/lib/protocol/document";
import { AccessError, InvalidInputError } from "@/lib/protocol/errors";
import { LIMITS, LimitError } from "@/lib/protocol/limits";
import { RECORD_KEY } from "@/lib/protocol/records";
import { type Agent, toAgentAuthor } from "../agent";
import { type BiomeRevision, latestBiomeRevision } from "../biomes/conflicts";
import { type BiomeHistory, ownerSignedDocuments } from "../biomes/history";
import { biomeKeyId, findBiomeKey, requireBiomeKey } from "../biomes/keys";
import { type LineageEntry, lineageRecord } from "../chain/lineage";
import type { PinnedReader } from "../chain/pinned-reader";
import { isValidVersion } from "../chain/record-versions";
import { instructionsToReseal, needsResealing } from "../instructions/conflicts";
import { readAnimusVersions } from "../instructions/versions";
import type { ReadSet } from "../records/publisher";
import { findTransferredMembers } from "./transferred-members";

const newBiomeKey = (): Uint8Array => systemClockAndRandom.randomBytes(32);

/** `update` is missing if there is nothing to publish. */
export type PreparedBiome = { update: RecordUpdate | undefined; reads: ReadSet };

const readSetOf = (name: string, agents: string[]): ReadSet => ({
  records: [RECORD_KEY.biomeRoot, RECORD_KEY.biomeVersion, RECORD_KEY.animus].map((key) => [name, key]),
  agents,
});

/** Signs and uploads a new biome's first document, and returns the records that point to it. */
export async function prepareNewBiome(
  owner: Agent,
  reader: PinnedReader,
  name: string,
  { goal, rules, members }: Charter & { members: string[] },
): Promise<PreparedBiome> {
  const { name: ens, keys } = owner.identity;
  const names = members.filter((member) => member !== ens);
  const all = [{ ens, pubkey: keys.publicKey }, ...(await resolveNewMembers(reader, names, 1))];
  const values = await uploadBiome(owner, { name, goal, rules, version: 1, members: all }, newBiomeKey());
  return { update: { name, values }, reads: readSetOf(name, [name, ens, ...names]) };
}

export type BiomeEdit = {
  change?: BiomeChange;
  animus?: string;
  /** Members' new public keys, by name, that the same transaction will publish. */
  pendingKeys?: ReadonlyMap<string, string>;
};

/**
 * Signs and uploads a biome's next document, its Animus, or both. Every edit also repairs conflicting writes:
 * it restores an overwritten change, and re-seals the Animus with the current key.
 */
export async function prepareBiomeEdit(
  owner: Agent,
  reader: PinnedReader,
  history: BiomeHistory,
  { change, animus, pendingKeys = new Map() }: BiomeEdit,
): Promise<PreparedBiome> {
  const { name, versions } = history;
  const { identity, network } = owner;
  const latest = latestBiomeRevision(history);
  const { document, conflicted, intended } = latest;
  if (document.ownerEns !== identity.name) {
    const what = animus === undefined ? "change" : "write the Animus of";
    throw new AccessError("NOT_THE_OWNER", `Only ${document.ownerEns}, its owner, can ${what} ${name}.`);
  }
  // After a conflict, posts may be sealed with either write's key, so a new key replaces both.
  const needsRepair =
    conflicted ||
    !versions.slice(-1).every(isValidVersion) ||
    document.ownerPubkey !== identity.keys.publicKey;
  const state =
    change || needsRepair ? await applyChange(reader, history, latest, change, pendingKeys) : intended;
  const wantsNewKey = needsRepair || change?.newKey || needsNewBiomeKey(document.members, state.members);
  const isChanged = wantsNewKey || !sameJson(stateOf(state), stateOf(document));
  const existingKey =
    isChanged || animus === undefined ? findBiomeKey(document, identity) : requireBiomeKey(latest, identity);
  const key = (!wantsNewKey && existingKey) || newBiomeKey();

  const animusVersions = await readAnimusVersions(reader, history, [identity]);
  // Left under the old key, the Animus would be readable by a removed member but not by a new one.
  const mustReseal = key === existingKey ? needsResealing(animusVersions, biomeKeyId(key)) : isChanged;
  const text = animus ?? (mustReseal ? instructionsToReseal(animusVersions) : undefined);

  const values: RecordValues = {};
  const lineage: LineageEntry[] = [];
  if (isChanged) {
    const version = Math.max(...ownerSignedDocuments(history).map((each) => each.version)) + 1;
    const stored = await uploadBiome(owner, { ...stateOf(state), name, version }, key);
    Object.assign(values, stored);
    lineage.push({ root: stored[RECORD_KEY.biomeRoot], after: versions });
  }
  if (text !== undefined) {
    const sealed = await createSignedAnimus(toAgentAuthor(owner), { biomeName: name, key, text });
    const root = await uploadBlob(network.blobs, encodeDocument(sealed));
    values[RECORD_KEY.animus] = root;
    lineage.push({ root, after: animusVersions });
  }
  return {
    update: lineage.length > 0 ? { name, values: { ...values, ...lineageRecord(lineage) } } : undefined,
    reads: readSetOf(name, isChanged ? state.members.map(({ ens }) => ens) : [identity.name]),
  };
}

const stateOf = ({ goal, rules, members }: BiomeState): BiomeState => ({ goal, rules, members });

async function applyChange(
  reader: PinnedReader,
  history: BiomeHistory,
  { document: { name, ownerEns }, intended }: BiomeRevision,
  { add = [], remove = [], goal = intended.goal, rules = intended.rules }: BiomeChange = {},
  pendingKeys: ReadonlyMap<string, string>,
): Promise<BiomeState> {
  if (remove.includes(ownerEns))
    throw new InvalidInputError(
      "INVALID_ARGUMENT",
      `${ownerEns} owns ${name}, and cannot be removed from it.`,
    );
  const leaving = [...remove, ...(await findTransferredMembers(reader, history))];
  const staying = intended.members.filter(({ ens }) => !leaving.includes(ens));
  const joining = add.filter((ens) => !hasMember({ members: staying }, ens) && !remove.includes(ens));
  const members = await Promise.all([
    ...staying.map(async ({ ens, pubkey }) => ({
      ens,
      pubkey: pendingKeys.get(ens) ?? (await reader.records(ens)).publicKey ?? pubkey,
    })),
    resolveNewMembers(reader, joining, staying.length),
  ]);
  return { goal, rules, members: members.flat() };
}

async function resolveNewMembers(
  reader: PinnedReader,
  names: string[],
  memberCount: number,
): Promise<BiomeMember[]> {
  const unique = [...new Set(names)];
  if (memberCount + unique.length > LIMITS.biomeMembers)
    throw new LimitError("The biome is over the limit of 1,000 members.");
  return Promise.all(
    unique.map(async (ens) => ({
      ens,
      pubkey: (await reader.records(ens)).publicKey ?? (await readRecipientKey(reader.chain, ens)),
    })),
  );
}

async function uploadBiome(owner: Agent, draft: BiomeDraft, key: Uint8Array) {
  const document = await createSignedBiome(toAgentAuthor(owner), draft, key);
  const root = await uploadBlob(owner.network.blobs, encodeDocument(document));
  return { [RECORD_KEY.biomeRoot]: root, [RECORD_KEY.biomeVersion]: `${draft.version}` };
}
