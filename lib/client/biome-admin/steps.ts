import { assertMayWriteRecords } from "@/lib/network/ens/write-records";
import type { Signer } from "@/lib/network/rpc/signer";
import type { BiomeChange, Charter } from "@/lib/protocol/biome-change";
import { sameJson } from "@/lib/protocol/canonical-json";
import { NameError } from "@/lib/protocol/errors";
import { RECORD_KEY } from "@/lib/protocol/records";
import type { Agent } from "../agent";
import { latestBiomeRevision } from "../biomes/conflicts";
import { type BiomeHistory, readBiomeHistory } from "../biomes/history";
import { getPinnedReader } from "../chain/chain-reader";
import type { PinnedReader } from "../chain/pinned-reader";
import { ConflictError } from "../chain/record-versions";
import { assertKeysPublished } from "../identity/published-keys";
import { claimAndPublishSteps } from "../records/ens-writes";
import { createUnqueuedJob, type RecordJobContext } from "../records/job-context";
import {
  isLastWriter,
  NO_UPDATES,
  type PreparedUpdates,
  publishRepairs,
  RecordPublisher,
} from "../records/publisher";
import { warningsSince } from "../records/warning";
import { countPrompts, type Step } from "../steps";
import { auditBiome } from "./audit";
import { type BiomeEdit, type PreparedBiome, prepareBiomeEdit, prepareNewBiome } from "./prepare";

/** `owner` signs the biome's documents, and `writer` is the account that may set its ENS records. */
export type BiomeAdmin = { owner: Agent; writer: Signer; name: string };

export async function assertNameFreeForBiome(reader: PinnedReader, name: string): Promise<void> {
  const [roots, { publicKey }] = await Promise.all([
    reader.changes(name, RECORD_KEY.biomeRoot),
    reader.records(name),
  ]);
  const isBiome = Boolean(roots.at(-1)?.value);
  if (isBiome || publicKey)
    throw new NameError(
      "NAME_TAKEN",
      `${name} is already ${isBiome ? "a biome" : "an agent"}. Choose another name.`,
    );
}

export async function createBiomeSteps(
  admin: BiomeAdmin,
  draft: Charter & { members: string[] },
  job = createUnqueuedJob(),
): Promise<Step[]> {
  const { owner, writer, name } = admin;
  const { network } = owner;
  if (job.state.published) return [conflictRepairStep(admin, job)];
  await assertNameFreeForBiome(await getPinnedReader(network), name);
  const publisher = new RecordPublisher(network, job, async (reader) => {
    await assertNameFreeForBiome(reader, name);
    const current = await currentOwner(admin, job, reader);
    return withWriter(writer, await prepareNewBiome(current, reader, name, draft));
  });
  const updates = async () => (await publisher.beginAttempt()).map(({ update }) => update);
  const check = conflictRepairStep(admin, job);
  const prompts = countPrompts(owner.signer);
  const claim = { chain: network, owner: writer, names: [name], label: `Publish ${name}`, updates };
  return [
    { label: "Give each member the key", prompts, run: () => publisher.prepare() },
    ...(await claimAndPublishSteps(claim)),
    { ...check, run: () => publisher.confirm().then(check.run) },
  ];
}

/** Makes one document and one transaction. `from` is the charter that the user started editing. */
export function changeBiomeSteps(
  admin: BiomeAdmin,
  change: BiomeChange,
  from?: Charter,
  job = createUnqueuedJob(),
): Step[] {
  return editBiomeSteps(admin, job, "Sign the new version", async (history) => {
    const { intended } = latestBiomeRevision(history);
    for (const part of ["goal", "rules"] as const) {
      if (!from || change[part] === undefined) continue;
      if ([from[part], change[part]].some((value) => sameJson(value, intended[part]))) continue;
      const message = `Someone changed the ${part} of ${admin.name} while you were editing. Yours was not published.`;
      throw new ConflictError(message);
    }
    return { change };
  });
}

/** `decide` runs each time the edit is prepared, and must reject if the edit is no longer allowed. */
export function editBiomeSteps(
  admin: BiomeAdmin,
  job: RecordJobContext,
  label: string,
  decide: (history: BiomeHistory, reader: PinnedReader, owner: Agent) => Promise<BiomeEdit>,
): Step[] {
  const { writer, name } = admin;
  const { network, signer } = admin.owner;
  const publisher = new RecordPublisher(network, job, async (reader) => {
    const [owner, history] = await Promise.all([
      currentOwner(admin, job, reader),
      readBiomeHistory(reader, name),
    ]);
    const edit = await decide(history, reader, owner);
    if (latestBiomeRevision(history).document.ownerEns === owner.identity.name)
      await assertMayWriteRecords(network, writer.address, name, RECORD_KEY.biomeRoot);
    return withWriter(writer, await prepareBiomeEdit(owner, reader, history, edit));
  });
  return [...publisher.steps(label, signer, writer), conflictRepairStep(admin, job)];
}

/** Merges any write from another device that was mined while this one waited for the wallet or a block. */
function conflictRepairStep(admin: BiomeAdmin, job: RecordJobContext): Step {
  const { writer, name } = admin;
  const { network } = admin.owner;
  async function run(): Promise<void> {
    await publishRepairs(network, job, async (reader) => {
      if (!(await isLastWriter(reader, job, name, [RECORD_KEY.biomeRoot, RECORD_KEY.animus])))
        return NO_UPDATES;
      const owner = await currentOwner(admin, job, reader);
      const history = await readBiomeHistory(reader, name);
      return withWriter(writer, await prepareBiomeEdit(owner, reader, history, {}));
    });
    const reader = await getPinnedReader(network);
    const { warnings } = await auditBiome(reader, (await job.current(reader, admin.owner)).identity, name);
    job.warnings = warningsSince(warnings, job.state.attempt?.head);
  }
  return { label: "Merge any conflicting change", prompts: 0, run };
}

async function currentOwner(admin: BiomeAdmin, job: RecordJobContext, reader: PinnedReader): Promise<Agent> {
  const current = await job.current(reader, admin.owner);
  await assertKeysPublished(current, reader);
  return current;
}

const withWriter = (writer: Signer, { update, reads }: PreparedBiome): PreparedUpdates => ({
  updates: update ? [{ writer, update }] : [],
  reads,
});
