import pLimit from "p-limit";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { LATEST_POSITION, ownershipPeriodAt } from "@/lib/network/ens/ownership/periods";
import { readOwnerships } from "@/lib/network/ens/ownership/read-ownership";
import { KeyError } from "@/lib/protocol/errors";
import type { FleetConfig } from "../file/read-fleet";
import type { AppliedState } from "./applied-state";
import type { FleetWriter } from "./fleet-writer";
import { FleetPlan, type FleetProblem, type PlannedChange } from "./plan";
import { planAgent, UnusableAgentError } from "./plan-agent";
import { planBiome } from "./plan-biome";

const CONCURRENT_READS = 16;

const depthOf = ({ name }: { name: string }): number => name.split(".").length;

type PlanOptions = { state: AppliedState; writer: FleetWriter; overwrite: boolean };

/** A name that cannot be planned becomes one of the plan's problems, and stops no other. */
export async function planFleet(
  config: FleetConfig,
  { state, writer, overwrite }: PlanOptions,
): Promise<FleetPlan> {
  const plan = new FleetPlan(state, overwrite);
  const limit = pLimit(CONCURRENT_READS);
  const report = (name: string) => (error: unknown) => {
    plan.problems.push({ name, error });
    if (error instanceof UnusableAgentError || error instanceof KeyError) plan.unusable.add(name);
  };
  await limit.map(config.agents, (agent) => planAgent(agent, plan, writer).catch(report(agent.name)));
  await limit.map(config.biomes, (biome) => planBiome(biome, plan, writer).catch(report(biome.name)));
  // Parents come before their subnames, and agents before the biomes that list them.
  const order = [config.agents, config.biomes].flatMap((list) =>
    list.toSorted((a, b) => depthOf(a) - depthOf(b)).map(({ name }) => name),
  );
  plan.changes.sort((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
  return plan;
}

type ApplyHooks = { onChange(change: PlannedChange): void; signal: AbortSignal };

/** Each change is idempotent, and is remembered once it is done. So after a kill, a new plan has the rest. */
export async function applyPlan(plan: FleetPlan, { onChange, signal }: ApplyHooks): Promise<FleetProblem[]> {
  const failures = new Map<string, FleetProblem>();
  for (const [name, applied] of plan.settled) plan.state.update(name, applied);
  for (const change of plan.changes) {
    const { name, applied = {} } = change;
    if (signal.aborted) break;
    if (failures.has(name)) continue;
    onChange(change);
    try {
      await change.run();
      plan.state.update(name, applied);
    } catch (error) {
      failures.set(name, { name, error });
    }
  }
  return [...failures.values()];
}

/** Remembers the present owner of each of `names` that has none remembered. */
export async function pinOwners(
  names: string[],
  { state, writer }: Omit<PlanOptions, "overwrite">,
): Promise<void> {
  const unpinned = names.filter((name) => !state.get(name).owner);
  if (unpinned.length === 0) return;
  const reader = await getPinnedReader(writer.connection.network);
  const ownerships = await readOwnerships(reader, unpinned, (error) => {
    throw error;
  });
  for (const [name, ownership] of ownerships)
    state.update(name, { owner: ownershipPeriodAt(ownership, LATEST_POSITION).owner });
}
