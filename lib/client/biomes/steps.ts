import { assertMayWrite } from "@/lib/network/ens-setters";
import type { Signer } from "@/lib/network/signer";
import { RECORD } from "@/lib/protocol/records";
import type { Agent } from "../agent";
import { lookUp } from "../chain-reader";
import type { Lookups } from "../lookups";
import { ConflictError } from "../pinned";
import { foundingSteps } from "../publish";
import { type JobContext, unqueued } from "../records/job-context";
import { NOTHING, type Prepared, Publication, reconcile, wroteLast } from "../records/publication";
import { warningsSince } from "../records/warning";
import { assertPublished } from "../send/destination";
import { promptsOf, type Step } from "../steps";
import { auditBiome } from "./audit";
import { type BiomeChange, type Charter, sameJson } from "./change";
import { latestRevision } from "./crossings";
import { type BiomeHistory, readBiomeHistory } from "./history";
import { type BiomeEdit, type PreparedBiome, prepareBiome, prepareEdit } from "./prepare";

/** `owner` signs the biome's documents, and `writer` is the account that may set its ENS records. */
export type Keeper = { owner: Agent; writer: Signer; name: string };

export async function assertFreeForBiome(lookups: Lookups, name: string): Promise<void> {
  const [roots, { publicKey }] = await Promise.all([
    lookups.changes(name, RECORD.biomeRoot),
    lookups.records(name),
  ]);
  const isBiome = Boolean(roots.at(-1)?.value);
  if (isBiome || publicKey)
    throw new Error(`${name} is already ${isBiome ? "a biome" : "an agent"}. Choose another name.`);
}

export async function createBiomeSteps(
  keeper: Keeper,
  draft: Charter & { members: string[] },
  job = unqueued(),
): Promise<Step[]> {
  const { owner, writer, name } = keeper;
  const { network } = owner;
  if (job.state.published) return [crossingStep(keeper, job)];
  await assertFreeForBiome(await lookUp(network), name);
  const publication = new Publication(network, job, async (lookups) => {
    await assertFreeForBiome(lookups, name);
    return signedBy(
      writer,
      await prepareBiome(await currentOwner(keeper, job, lookups), lookups, name, draft),
    );
  });
  const updates = async () => (await publication.release()).map(({ update }) => update);
  const check = crossingStep(keeper, job);
  return [
    { label: "Give each member the key", prompts: promptsOf(owner.signer), run: () => publication.prepare() },
    ...(await foundingSteps({
      ledger: network,
      owner: writer,
      names: [name],
      label: `Publish ${name}`,
      updates,
    })),
    { ...check, run: () => publication.confirm().then(check.run) },
  ];
}

/** Makes one document and one transaction. `from` is the charter that the user started editing. */
export function changeBiomeSteps(
  keeper: Keeper,
  change: BiomeChange,
  from?: Charter,
  job = unqueued(),
): Step[] {
  return editBiomeSteps(keeper, job, "Sign the new version", async (history) => {
    const { intended } = latestRevision(history);
    for (const part of ["goal", "rules"] as const) {
      const clashes =
        from &&
        change[part] !== undefined &&
        ![from[part], change[part]].some((value) => sameJson(value, intended[part]));
      if (clashes)
        throw new ConflictError(
          `Someone changed the ${part} of ${keeper.name} while you were editing. Yours was not published.`,
        );
    }
    return { change };
  });
}

/** `decide` runs each time the edit is prepared, and must reject if the edit is no longer allowed. */
export function editBiomeSteps(
  keeper: Keeper,
  job: JobContext,
  label: string,
  decide: (history: BiomeHistory, lookups: Lookups, owner: Agent) => Promise<BiomeEdit>,
): Step[] {
  const { writer, name } = keeper;
  const { network, signer } = keeper.owner;
  const publication = new Publication(network, job, async (lookups) => {
    const [owner, history] = await Promise.all([
      currentOwner(keeper, job, lookups),
      readBiomeHistory(lookups, name),
    ]);
    const edit = await decide(history, lookups, owner);
    if (latestRevision(history).document.ownerEns === owner.identity.name)
      await assertMayWrite(network, writer.address, name, RECORD.biomeRoot);
    return signedBy(writer, await prepareEdit(owner, lookups, history, edit));
  });
  return [
    ...publication.steps(
      { label, prompts: promptsOf(signer) },
      { label: "Publish it", prompts: promptsOf(writer) },
    ),
    crossingStep(keeper, job),
  ];
}

/** Merges any write from another device that was mined while this one waited for the wallet or a block. */
function crossingStep(keeper: Keeper, job: JobContext): Step {
  const { writer, name } = keeper;
  const { network } = keeper.owner;
  async function run(): Promise<void> {
    await reconcile(network, job, async (lookups) => {
      if (!(await wroteLast(lookups, job, name, [RECORD.biomeRoot, RECORD.animus]))) return NOTHING;
      const owner = await currentOwner(keeper, job, lookups);
      return signedBy(writer, await prepareEdit(owner, lookups, await readBiomeHistory(lookups, name), {}));
    });
    const lookups = await lookUp(network);
    const { warnings } = await auditBiome(lookups, (await job.current(lookups, keeper.owner)).identity, name);
    job.warnings = warningsSince(warnings, job.state.attempt?.head);
  }
  return { label: "Merge any conflicting change", prompts: 0, run };
}

async function currentOwner({ owner }: Keeper, job: JobContext, lookups: Lookups): Promise<Agent> {
  const current = await job.current(lookups, owner);
  await assertPublished(current, lookups);
  return current;
}

const signedBy = (writer: Signer, { update, reads }: PreparedBiome): Prepared => ({
  updates: update ? [{ writer, update }] : [],
  reads,
});
