import { currentBiomeVersion, readBiomeHistory } from "@/lib/client/biomes/history";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { describeRecordWrite } from "@/lib/client/records/writes";
import { isBiome } from "@/lib/network/ens/records";
import type { BiomeDocument } from "@/lib/protocol/biome";
import { canonicalJson } from "@/lib/protocol/canonical-json";
import { AccessError } from "@/lib/protocol/errors";
import type { FleetBiome } from "../file/read-fleet";
import { hashValue } from "./applied-state";
import type { FleetWriter } from "./fleet-writer";
import { mergeMembers } from "./merge";
import type { FleetPlan } from "./plan";
import { planInstructions } from "./plan-instructions";

const teamAsText = (team: unknown): string | undefined =>
  team === undefined ? undefined : canonicalJson(team);

export async function planBiome(biome: FleetBiome, plan: FleetPlan, writer: FleetWriter): Promise<void> {
  const { name, owner, animus } = biome;
  const { network } = writer.connection;
  if (plan.unusable.has(owner)) throw new Error(`Its owner, ${owner}, cannot be used.`);
  const exists = await isBiome(network, name);
  if (exists) {
    const { document } = currentBiomeVersion(await readBiomeHistory(await getPinnedReader(network), name));
    if (document.ownerEns !== owner)
      throw new AccessError("NOT_THE_OWNER", `It belongs to ${document.ownerEns}, not to ${owner}.`);
    planChange(biome, document, plan, writer);
  } else planCreation(biome, plan, writer);

  await planInstructions({ what: "Animus", name, agent: owner, text: animus, exists }, plan, writer);
}

function planCreation(
  { name, owner, goal = "", members, team }: FleetBiome,
  plan: FleetPlan,
  writer: FleetWriter,
): void {
  const draft = { goal, members, rules: team ? { team } : {} };
  const write = { kind: "create-biome", name, agent: owner, draft } as const;
  plan.changes.push({
    name,
    description: describeRecordWrite(write),
    writes: { subnames: 1, records: 2 },
    run: () => writer.publish(name, write),
    applied: { members, fields: { goal: hashValue(goal), team: hashValue(teamAsText(team) ?? "") } },
  });
}

function planChange(biome: FleetBiome, document: BiomeDocument, plan: FleetPlan, writer: FleetWriter): void {
  const { name, owner, goal, members, team } = biome;
  const { rules } = document;
  const newGoal = plan.compare(name, "goal", goal, document.goal);
  const newTeam = plan.compare(name, "team", teamAsText(team), teamAsText(rules.team));
  const published = document.members.map(({ ens }) => ens);
  const { add, remove } = mergeMembers(members, published, plan.state.get(name).members);
  if (!newGoal && !newTeam && add.length + remove.length === 0)
    return void plan.settled.push([name, { members }]);
  const change = { add, remove, ...(newGoal && { goal }), ...(newTeam && { rules: { ...rules, team } }) };
  const write = {
    kind: "change-biome",
    name,
    agent: owner,
    change,
    from: { goal: document.goal, rules },
  } as const;
  const parts = [
    newGoal && "publish the goal",
    newTeam && "publish the team",
    add.length > 0 && `add ${add.join(", ")}`,
    remove.length > 0 && `remove ${remove.join(", ")}`,
  ];
  plan.changes.push({
    name,
    description: `In ${name}, ${parts.filter(Boolean).join("; ")}`,
    writes: { records: 4 },
    run: () => writer.publish(name, write),
    applied: { members, fields: { ...newGoal, ...newTeam } },
  });
}
