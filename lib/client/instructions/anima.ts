import type { RecordValues } from "@/lib/network/ens/write-records";
import { uploadBlob } from "@/lib/network/storage/blobs";
import { createSignedAnima } from "@/lib/protocol/anima";
import { encodeDocument } from "@/lib/protocol/document";
import { RECORD_KEY } from "@/lib/protocol/records";
import { type Agent, type Identity, toAgentAuthor } from "../agent";
import { lineageRecord } from "../chain/lineage";
import type { PinnedReader } from "../chain/pinned-reader";
import type { RecordWarning } from "../records/warning";
import {
  exposedAnimaWarnings,
  instructionsToReseal,
  needsResealing,
  overwrittenEditWarnings,
} from "./conflicts";
import { readAnimaVersions } from "./versions";

/** Uploads `edit` as the Anima. Without it, re-seals the latest edit if that is needed and readable. */
export async function prepareAnima(agent: Agent, reader: PinnedReader, edit?: string): Promise<RecordValues> {
  const { identity, network } = agent;
  const versions = await readAnimaVersions(reader, identity);
  const text =
    edit ?? (needsResealing(versions, identity.keys.publicKey) ? instructionsToReseal(versions) : undefined);
  if (text === undefined) return {};
  const root = await uploadBlob(
    network.blobs,
    encodeDocument(await createSignedAnima(toAgentAuthor(agent), text)),
  );
  return { [RECORD_KEY.anima]: root, ...lineageRecord([{ root, after: versions }]) };
}

export async function auditAnima(
  reader: PinnedReader,
  identity: Identity,
): Promise<{ animaNeedsResealing: boolean; warnings: RecordWarning[] }> {
  const { name, keys } = identity;
  const [versions, publicKeys] = await Promise.all([
    readAnimaVersions(reader, identity),
    reader.changes(name, RECORD_KEY.publicKey),
  ]);
  const exposed = exposedAnimaWarnings(name, versions, publicKeys);
  const warnings = [...exposed, ...overwrittenEditWarnings(name, "Anima", versions)];
  return { animaNeedsResealing: needsResealing(versions, keys.publicKey), warnings };
}
