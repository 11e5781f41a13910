import { currentBiomeVersion, readBiomeHistory } from "@/lib/client/biomes/history";
import { getPinnedReader } from "@/lib/client/chain/chain-reader";
import { changeConsent, type SettingsChange } from "@/lib/client/settings/changes";
import { describeTeamExposure, openTeamToCallers } from "@/lib/client/settings/endpoint-access";
import { LATEST_POSITION, ownerPairAt } from "@/lib/network/ens/ownership/periods";
import { parseName } from "@/lib/protocol/names";
import { readTeam } from "@/lib/protocol/team";
import { readAgentOwnershipPair } from "@/lib/runner/consent/scopes";
import type { AgentClient } from "@/lib/sdk/agent-client";
import { printNote } from "./output";

/** The agent's own name, or that of a team that it leads. */
export async function readEndpointName({ agent }: AgentClient, biome: string | undefined): Promise<string> {
  if (biome === undefined) return agent.identity.name;
  const name = parseName(biome);
  const team = readTeam(
    currentBiomeVersion(await readBiomeHistory(await getPinnedReader(agent.network), name)).document,
  );
  if (!team)
    throw new Error(`${name} is not a team. Give it a lead first, on its Team tab or in its fleet file.`);
  if (team.lead !== agent.identity.name)
    throw new Error(`The lead of ${name} is ${team.lead}. Use that agent's key.`);
  return name;
}

/** Rejects unless the console has saved the change. */
export async function saveSetting({ settings }: AgentClient, change: SettingsChange): Promise<void> {
  await settings?.read();
  await settings?.change(change);
  await settings?.save();
}

/** Says that texts will cross the biome's edge, and sets the lead's policy and consent for that. */
export async function openTeamEndpoint(lead: AgentClient, biome: string): Promise<void> {
  printNote(describeTeamExposure(biome, lead.agent.identity.name));
  const [own, other] = await readAgentOwnershipPair(lead.agent, biome);
  await saveSetting(lead, openTeamToCallers(biome));
  await saveSetting(lead, changeConsent(biome, "accepted", ownerPairAt(own, other, LATEST_POSITION).id));
}
