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
import { readAnimusVersions, textToReseal } from "../texts/versions";
import { type BiomeChange, type Charter, sameJson } from "./change";
import { type BiomeHistory, currentVersion, validVersions } from "./history";
import { keyIn } from "./keys";
import { transferredMembers } from "./transferred";

const newBiomeKey = (): Uint8Array => systemEntropy.randomBytes(32);

/** Keys that are about to be published in the same transaction, by name. */
export type ComingKeys = ReadonlyMap<string, string>;

/** Signs and stores a new biome's first document, and gives the records that point to it. */
export async function prepareBiome(
  owner: Agent,
  name: string,
  { goal, rules, members }: Charter & { members: string[] },
): Promise<RecordUpdate> {
  const { name: ens, keys } = owner.identity;
  const others = await newcomers(
    owner,
    members.filter((member) => member !== ens),
    1,
  );
  const draft = { name, goal, rules, version: 1, members: [{ ens, pubkey: keys.publicKey }, ...others] };
  return { name, values: await storeBiome(owner, draft, newBiomeKey()) };
}

/** The same for the next version. It gives `undefined` if the change would alter nothing. */
export async function prepareChange(
  owner: Agent,
  lookups: Lookups,
  history: BiomeHistory,
  { add = [], remove = [], newKey = false, ...charter }: BiomeChange,
  coming: ComingKeys = new Map(),
): Promise<RecordUpdate | undefined> {
  const { document: before } = currentVersion(history);
  const { name, ownerEns } = before;
  if (ownerEns !== owner.identity.name) throw new Error(`Only ${ownerEns}, its owner, can change ${name}.`);
  if (remove.includes(ownerEns)) throw new Error(`${ownerEns} owns ${name}, and cannot be removed from it.`);

  const leaving = [...remove, ...(await transferredMembers(lookups, history))];
  const staying = before.members.filter(({ ens }) => !leaving.includes(ens));
  const members = await Promise.all([
    ...staying.map(async ({ ens, pubkey }) => ({
      ens,
      pubkey: coming.get(ens) ?? (await lookups.records(ens)).publicKey ?? pubkey,
    })),
    newcomers(
      owner,
      add.filter((ens) => !hasMember({ members: staying }, ens) && !remove.includes(ens)),
      staying.length,
    ),
  ]).then((found) => found.flat());
  const { goal = before.goal, rules = before.rules } = charter;
  if (!newKey && sameJson([goal, rules, members], [before.goal, before.rules, before.members]))
    return undefined;

  const kept = newKey || needsNewKey(before.members, members) ? undefined : keyIn(before, owner.identity);
  const key = kept ?? newBiomeKey();
  const version = Math.max(...validVersions(history).map(({ document }) => document.version)) + 1;
  // Under the old key, the Animus would be open to a leaver and closed to a newcomer.
  const text = kept ? undefined : textToReseal(await readAnimusVersions(lookups, history, [owner.identity]));
  const values = await storeBiome(owner, { name, goal, rules, members, version }, key);
  if (text === undefined) return { name, values };
  const animus = await writeAnimus(authorOf(owner), { biomeName: name, key, text });
  return {
    name,
    values: { ...values, [RECORD.animus]: await uploadBlob(owner.network.blobs, encodeDocument(animus)) },
  };
}

async function newcomers({ network }: Agent, names: string[], present: number): Promise<Member[]> {
  const unique = [...new Set(names)];
  if (present + unique.length > LIMITS.biomeMembers)
    throw new LimitError("The biome is over the limit of 1,000 members.");
  return Promise.all(unique.map(async (ens) => ({ ens, pubkey: await readRecipientKey(network, ens) })));
}

async function storeBiome(owner: Agent, draft: BiomeDraft, key: Uint8Array): Promise<RecordValues> {
  const root = await uploadBlob(
    owner.network.blobs,
    encodeDocument(await writeBiome(authorOf(owner), draft, key)),
  );
  return { [RECORD.biomeRoot]: root, [RECORD.biomeVersion]: `${draft.version}` };
}
