import { assertMayWriteRecords } from "@/lib/network/ens/write-records";
import type { Signer } from "@/lib/network/rpc/signer";
import { RECORD_KEY } from "@/lib/protocol/records";
import { getPinnedReader } from "../../chain/chain-reader";
import type { PinnedReader } from "../../chain/pinned-reader";
import { ConflictError } from "../../chain/record-versions";
import type { Agent } from "../../identity/agent";
import { assertKeysPublished } from "../../outbox/destination";
import { claimAndPublishSteps } from "../../records/ens-writes";
import { createUnqueuedJob, type RecordJobContext } from "../../records/job-context";
import {
  isLastWriter,
  NO_UPDATES,
  type PreparedUpdates,
  publishRepairs,
  RecordPublisher,
} from "../../records/publisher";
import { countPrompts, type Step } from "../../records/steps";
import { warningsSince } from "../../records/warning";
import { type BiomeChange, type Charter, sameJson } from "../change";
import { latestBiomeRevision } from "../conflicts";
import { type BiomeHistory, readBiomeHistory } from "../history";
import { auditBiome } from "./audit";
import { type BiomeEdit, type PreparedBiome, prepareBiomeEdit, prepareNewBiome } from "./prepare";

/** `owner` signs the biome's documents, and `writer` is the account that may set its ENS records. */
export type BiomeAdmin = { owner: Agent; writer: Signer; name: string };

export async function assertNameFreeForBiome(lookups: PinnedReader, name: string): Promise<void> {
  const [roots, { publicKey }] = await Promise.all([
    lookups.changes(name, RECORD_KEY.biomeRoot),
    lookups.records(name),
  ]);
  const isBiome = Boolean(roots.at(-1)?.value);
  if (isBiome || publicKey)
    throw new Error(`${name} is already ${isBiome ? "a biome" : "an agent"}. Choose another name.`);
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
  const publisher = new RecordPublisher(network, job, async (lookups) => {
    await assertNameFreeForBiome(lookups, name);
    return withWriter(
      writer,
      await prepareNewBiome(await currentOwner(admin, job, lookups), lookups, name, draft),
    );
  });
  const updates = async () => (await publisher.beginAttempt()).map(({ update }) => update);
  const check = conflictRepairStep(admin, job);
  return [
    {
      label: "Give each member the key",
      prompts: countPrompts(owner.signer),
      run: () => publisher.prepare(),
    },
    ...(await claimAndPublishSteps({
      chain: network,
      owner: writer,
      names: [name],
      label: `Publish ${name}`,
      updates,
    })),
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
      const conflicts =
        from &&
        change[part] !== undefined &&
        ![from[part], change[part]].some((value) => sameJson(value, intended[part]));
      if (conflicts)
        throw new ConflictError(
          `Someone changed the ${part} of ${admin.name} while you were editing. Yours was not published.`,
        );
    }
    return { change };
  });
}

/** `decide` runs each time the edit is prepared, and must reject if the edit is no longer allowed. */
export function editBiomeSteps(
  admin: BiomeAdmin,
  job: RecordJobContext,
  label: string,
  decide: (history: BiomeHistory, lookups: PinnedReader, owner: Agent) => Promise<BiomeEdit>,
): Step[] {
  const { writer, name } = admin;
  const { network, signer } = admin.owner;
  const publisher = new RecordPublisher(network, job, async (lookups) => {
    const [owner, history] = await Promise.all([
      currentOwner(admin, job, lookups),
      readBiomeHistory(lookups, name),
    ]);
    const edit = await decide(history, lookups, owner);
    if (latestBiomeRevision(history).document.ownerEns === owner.identity.name)
      await assertMayWriteRecords(network, writer.address, name, RECORD_KEY.biomeRoot);
    return withWriter(writer, await prepareBiomeEdit(owner, lookups, history, edit));
  });
  return [
    ...publisher.steps(
      { label, prompts: countPrompts(signer) },
      { label: "Publish it", prompts: countPrompts(writer) },
    ),
    conflictRepairStep(admin, job),
  ];
}

/** Merges any write from another device that was mined while this one waited for the wallet or a block. */
function conflictRepairStep(admin: BiomeAdmin, job: RecordJobContext): Step {
  const { writer, name } = admin;
  const { network } = admin.owner;
  async function run(): Promise<void> {
    await publishRepairs(network, job, async (lookups) => {
      if (!(await isLastWriter(lookups, job, name, [RECORD_KEY.biomeRoot, RECORD_KEY.animus])))
        return NO_UPDATES;
      const owner = await currentOwner(admin, job, lookups);
      return withWriter(
        writer,
        await prepareBiomeEdit(owner, lookups, await readBiomeHistory(lookups, name), {}),
      );
    });
    const lookups = await getPinnedReader(network);
    const { warnings } = await auditBiome(lookups, (await job.current(lookups, admin.owner)).identity, name);
    job.warnings = warningsSince(warnings, job.state.attempt?.head);
  }
  return { label: "Merge any conflicting change", prompts: 0, run };
}

async function currentOwner(
  { owner }: BiomeAdmin,
  job: RecordJobContext,
  lookups: PinnedReader,
): Promise<Agent> {
  const current = await job.current(lookups, owner);
  await assertKeysPublished(current, lookups);
  return current;
}

const withWriter = (writer: Signer, { update, reads }: PreparedBiome): PreparedUpdates => ({
  updates: update ? [{ writer, update }] : [],
  reads,
});
