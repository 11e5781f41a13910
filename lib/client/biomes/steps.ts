import { readRecord } from "@/lib/network/ens-records";
import { assertMayWrite, type RecordUpdate } from "@/lib/network/ens-setters";
import type { Signer } from "@/lib/network/signer";
import { RECORD } from "@/lib/protocol/records";
import type { Agent } from "../agent";
import { lookUp } from "../chain-reader";
import { ConflictError } from "../pinned";
import { foundingSteps, publishUpdates } from "../publish";
import { assertPublished } from "../send/destination";
import { producing, promptsOf, type Step } from "../steps";
import { type BiomeChange, type Charter, overwrittenChange, sameJson } from "./change";
import { currentVersion, readBiomeHistory } from "./history";
import { prepareBiome, prepareChange } from "./prepare";

/** The agent that signs a biome's documents, and the account that may set its name's records. */
export type Keeper = { owner: Agent; writer: Signer; name: string };

export async function createBiomeSteps(
  { owner, writer, name }: Keeper,
  draft: Charter & { members: string[] },
): Promise<Step[]> {
  const { network } = owner;
  const [root, publicKey] = await Promise.all([
    readRecord(network, name, RECORD.biomeRoot),
    readRecord(network, name, RECORD.publicKey),
  ]);
  if (root ?? publicKey)
    throw new Error(`${name} is already ${root ? "a biome" : "an agent"}. Choose another name.`);
  const prepared = producing("Give each member the key", promptsOf(owner.signer), async () => {
    await assertPublished(owner);
    return prepareBiome(owner, name, draft);
  });
  const updates = () => [prepared.result()];
  return [
    prepared,
    ...(await foundingSteps({
      ledger: network,
      owner: writer,
      names: [name],
      label: `Publish ${name}`,
      updates,
    })),
  ];
}

/** One document and one transaction. `from` is the charter that an edit of the goal or rules started from. */
export function changeBiomeSteps(keeper: Keeper, change: BiomeChange, from?: Charter): Step[] {
  const { owner, writer, name } = keeper;
  const { network } = owner;
  let prepared: Prepared | undefined;

  async function sign(): Promise<void> {
    await assertMayWrite(network, writer.address, name, RECORD.biomeRoot);
    prepared = await prepare(keeper, change, from);
  }

  async function publish(): Promise<void> {
    if ((await readRecord(network, name, RECORD.biomeRoot))?.toLowerCase() !== prepared?.base) await sign();
    if (prepared?.update) await publishUpdates(network, writer, [prepared.update]);
  }

  /** Another change may have landed while the prompt was open. Only the writer that came last puts it back. */
  async function restoreOverwritten(): Promise<void> {
    for (let ours = prepared?.update; ours; ) {
      const history = await readBiomeHistory(await lookUp(network), name);
      const lost =
        history.versions.at(-1)?.root === ours.values[RECORD.biomeRoot] && overwrittenChange(history);
      if (!lost) return;
      ours = (await prepare(keeper, { ...lost, ...charterOf(change) })).update;
      if (ours) await publishUpdates(network, writer, [ours]);
    }
  }

  return [
    { label: "Sign the new version", prompts: promptsOf(owner.signer), run: sign },
    { label: "Publish it", prompts: promptsOf(writer), run: publish },
    { label: "Keep any change that was made meanwhile", prompts: 0, run: restoreOverwritten },
  ];
}

type Prepared = { base: string; update: RecordUpdate | undefined };

const charterOf = ({ goal, rules }: BiomeChange): Partial<Charter> => ({
  ...(goal !== undefined && { goal }),
  ...(rules && { rules }),
});

async function prepare({ owner, name }: Keeper, change: BiomeChange, from?: Charter): Promise<Prepared> {
  const [lookups] = await Promise.all([lookUp(owner.network), assertPublished(owner)]);
  const history = await readBiomeHistory(lookups, name);
  const { root, document } = currentVersion(history);
  for (const part of ["goal", "rules"] as const) {
    const clashes =
      from &&
      change[part] !== undefined &&
      ![from[part], change[part]].some((value) => sameJson(value, document[part]));
    if (clashes)
      throw new ConflictError(
        `Someone changed the ${part} of ${name} while you were editing. Yours was not published.`,
      );
  }
  return { base: root, update: await prepareChange(owner, lookups, history, change) };
}
