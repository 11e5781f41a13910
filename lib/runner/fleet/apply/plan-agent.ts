import { endpointPath } from "@/lib/a2a/endpoint";
import { writesForNewAgents } from "@/lib/client/records/costs";
import { sameAddress } from "@/lib/network/ens/names";
import { readAgentRecords, readRecord } from "@/lib/network/ens/records";
import { readHeadNumber } from "@/lib/network/network";
import { defineError } from "@/lib/protocol/errors";
import { RECORD_KEY } from "@/lib/protocol/records";
import { createKeyFileAgent } from "../../create-agent";
import type { FleetAgent } from "../file/read-fleet";
import type { FleetWriter } from "./fleet-writer";
import type { FleetPlan } from "./plan";
import { planInstructions } from "./plan-instructions";

/** The agent's key file does not control its name, so it can neither run nor be changed. */
export class UnusableAgentError extends defineError("UnusableAgentError", "UNUSABLE_AGENT") {}

export async function planAgent(agent: FleetAgent, plan: FleetPlan, writer: FleetWriter): Promise<void> {
  const { name, anima } = agent;
  const exists = await planRegistration(agent, plan, writer);
  if (exists) plan.verified.add(name);
  await planRecords(agent, plan, writer);
  await planInstructions({ what: "Anima", name, agent: name, text: anima, exists }, plan, writer);
}

/** Returns whether the agent exists already. */
async function planRegistration(agent: FleetAgent, plan: FleetPlan, writer: FleetWriter): Promise<boolean> {
  const { name, keyFile, isGenerated } = agent;
  const { network } = writer.connection;
  const identity = (await writer.open(agent))?.agent.identity;
  const { address, publicKey } = await readAgentRecords(network, name);
  if (identity && publicKey === identity.keys.publicKey && sameAddress(address, identity.address))
    return true;
  if (address || publicKey)
    throw new UnusableAgentError(
      identity
        ? `The keys in ${keyFile} are not the ones that the name publishes. If it was rotated, export its key file again.`
        : 'The name is taken. If the agent is yours, give its key file as "key". Otherwise choose another name.',
    );
  if (!isGenerated || plan.state.get(name).owner)
    throw new UnusableAgentError(
      "The name has no records on this network. If it was retired, take it out of the file. Otherwise repair them in the dashboard.",
    );
  if (!network.faucet && !writer.owner)
    throw new UnusableAgentError(
      `To create it on ${network.config.name}, set HERMES_OWNER_KEY to the key that owns the name or its parent.`,
    );
  plan.changes.push({
    name,
    description: `Create ${name}`,
    writes: writesForNewAgents(1),
    async run() {
      plan.state.update(name, { since: plan.state.get(name).since ?? (await readHeadNumber(network)) });
      await createKeyFileAgent(writer.connection, { name, keyFile, owner: await writer.ownerOf(name) });
      await writer.open(agent);
    },
  });
  return false;
}

async function planRecords(agent: FleetAgent, plan: FleetPlan, writer: FleetWriter): Promise<void> {
  const { name, description, isGenerated } = agent;
  const { network, url } = writer.connection;
  const read = (key: string) => readRecord(network, name, key);
  const [published, endpointUrl] = await Promise.all([
    read(RECORD_KEY.description),
    read(RECORD_KEY.a2aEndpoint),
  ]);
  const fields = plan.compare(name, "description", description, published);
  // As with `run`, the A2A address is published only where gas is free.
  const needsUrl = isGenerated && network.faucet && !endpointUrl && !plan.state.get(name).owner;
  const values = {
    ...(fields && { [RECORD_KEY.description]: description ?? "" }),
    ...(needsUrl && { [RECORD_KEY.a2aEndpoint]: `${url}${endpointPath(name)}/` }),
  };
  const parts = [fields && "description", needsUrl && "A2A address"].filter(Boolean);
  if (parts.length === 0) return;
  plan.changes.push({
    name,
    description: `Publish the ${parts.join(" and the ")} of ${name}`,
    writes: { records: parts.length },
    run: () => writer.publish(name, { kind: "records", agent: name, values }),
    applied: { fields: fields ?? {} },
  });
}
