import { uploadBlob } from "@/lib/network/blobs";
import type { RecordValues } from "@/lib/network/ens-setters";
import { writeAnima } from "@/lib/protocol/anima";
import { encodeDocument } from "@/lib/protocol/document";
import { RECORD } from "@/lib/protocol/records";
import { type Agent, authorOf, type Identity } from "../agent";
import type { Lookups } from "../lookups";
import { lineageRecord } from "../records/lineage";
import type { RecordWarning } from "../records/warning";
import { exposedAnimas, needsResealing, replacedEdits, textToReseal } from "./crossings";
import { readAnimaVersions } from "./versions";

/** Uploads `edit` as the Anima. Without it, re-seals the latest edit if that is needed and readable. */
export async function prepareAnima(agent: Agent, lookups: Lookups, edit?: string): Promise<RecordValues> {
  const { identity, network } = agent;
  const versions = await readAnimaVersions(lookups, identity);
  const text =
    edit ?? (needsResealing(versions, identity.keys.publicKey) ? textToReseal(versions) : undefined);
  if (text === undefined) return {};
  const root = await uploadBlob(network.blobs, encodeDocument(await writeAnima(authorOf(agent), text)));
  return { [RECORD.anima]: root, ...lineageRecord([{ root, after: versions }]) };
}

export async function auditAnima(
  lookups: Lookups,
  identity: Identity,
): Promise<{ animaNeedsResealing: boolean; warnings: RecordWarning[] }> {
  const { name, keys } = identity;
  const [versions, publicKeys] = await Promise.all([
    readAnimaVersions(lookups, identity),
    lookups.changes(name, RECORD.publicKey),
  ]);
  return {
    animaNeedsResealing: needsResealing(versions, keys.publicKey),
    warnings: [...exposedAnimas(name, versions, publicKeys), ...replacedEdits(name, "Anima", versions)],
  };
}
