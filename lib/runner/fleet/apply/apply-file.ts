import type { ConsoleConnection } from "@/lib/client/chain/connection";
import { identityToKeyFile } from "@/lib/client/identity/key-file";
import { isRetryable } from "@/lib/network/errors";
import type { KeyFile } from "@/lib/protocol/key-file";
import type { AllowedName } from "../../consent/rules";
import { ownerFromEnvironment } from "../../create-agent";
import type { FleetAgent, FleetConfig } from "../file/read-fleet";
import type { FleetReporter } from "../reporter";
import { AppliedState } from "./applied-state";
import { applyPlan, pinOwners, planFleet } from "./apply";
import { FleetWriter } from "./fleet-writer";

export type ApplyOptions = { connection: ConsoleConnection; overwrite: boolean; reporter: FleetReporter };

export type RunnableAgent = FleetAgent & { since?: number; keys: KeyFile };

export type AppliedFleet = {
  runnable: RunnableAgent[];
  /** The file's names that its agents accept, each with its owner. */
  teammates: Required<AllowedName>[];
  /** The owner did not agree to the cost. */
  wasDeclined: boolean;
  /** Something failed that may work at another try. */
  mustRetry: boolean;
};

/** Compares a fleet's file with the chain, and changes nothing. */
export async function planFleetFile(config: FleetConfig, { connection, overwrite, reporter }: ApplyOptions) {
  const { network } = connection;
  const state = new AppliedState(config.stateFolder, network.config.networkId);
  const owner = ownerFromEnvironment(network, config.variables);
  const writer = new FleetWriter(connection, owner, ({ message }) => reporter.onNotice(message));
  return { writer, plan: await planFleet(config, { state, writer, overwrite }) };
}

/** Publishes what a fleet's file has changed, and says which of its agents can run. */
export async function applyFleetFile(
  config: FleetConfig,
  options: ApplyOptions,
  signal: AbortSignal,
): Promise<AppliedFleet> {
  const { reporter } = options;
  const { plan, writer } = await planFleetFile(config, options);
  const { state, unusable } = plan;
  plan.conflicts.forEach(reporter.onConflict);
  const declined = plan.changes.length === 0 || (await reporter.confirm(plan)) ? [] : plan.changes.splice(0);
  const onChange = ({ description }: { description: string }) => reporter.onNotice(`${description}…`);
  const problems = [...plan.problems, ...(await applyPlan(plan, { onChange, signal }))];
  signal.throwIfAborted();
  problems.forEach(reporter.onProblem);

  // An agent that is created here waits until all of it is published, or it would answer without its Anima.
  const unfinished = new Set([...problems, ...declined].map(({ name }) => name));
  const existing = config.agents.filter(({ name, isGenerated }) => !isGenerated && plan.verified.has(name));
  const names = [...config.agents, ...config.biomes].map(({ name }) => name);
  await pinOwners([...names.filter((name) => !unfinished.has(name)), ...existing.map(({ name }) => name)], {
    state,
    writer,
  });
  const teammates = names.flatMap((name) => {
    const { owner } = state.get(name);
    return owner && !unusable.has(name) ? { name, owner } : [];
  });
  const runnable = config.agents.flatMap((agent) => {
    const { identity } = writer.clientOf(agent.name)?.agent ?? {};
    const { owner, since } = state.get(agent.name);
    if (identity && owner && !unusable.has(agent.name))
      return { ...agent, since, keys: identityToKeyFile(identity) };
    reporter.onNotice(`${agent.name} is not running.`);
    return [];
  });
  return {
    runnable,
    teammates,
    wasDeclined: declined.length > 0,
    mustRetry: problems.some(({ error }) => isRetryable(error)),
  };
}
