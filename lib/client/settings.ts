import * as z from "zod";
import { parseAnswer } from "@/lib/network/console-request";
import { agentPath, type ConsoleSession } from "@/lib/network/console-session";
import { comparePositions, type Position } from "@/lib/network/logs";
import { isAcceptanceOf, type Relationship } from "@/lib/network/ownership/tenures";
import { type Sealed, sealedSchema } from "@/lib/protocol/box";
import {
  type AgentPolicy,
  type AgentPolicyPatch,
  patchPolicy,
  policySchema,
  starterPolicy,
} from "@/lib/protocol/policy";
import type { Agent } from "./agent";
import { sealValue, unsealValue } from "./private-store";

// Loose, so that a write keeps what a later release has added.
const settingsSchema = z.looseObject({
  /** Missing until something seeds or changes it. */
  policy: policySchema.optional(),
  /** By peer, or by `#` and a biome's name, the place of the last message that was read. */
  readMarks: z.record(z.string(), z.object({ block: z.int(), index: z.int() })).default({}),
  /** What the user has decided about names and biomes. A runner answers only those that are accepted. */
  peers: z.record(z.string(), z.enum(["accepted", "blocked"])).default({}),
  /** By accepted name, the id of the relationship that was accepted. With none, it is the name's original one. */
  acceptedOwners: z.record(z.string(), z.string()).optional(),
  /** The same for the names that a runner has been given on its command line. */
  allowedOwners: z.record(z.string(), z.string()).optional(),
  /** Biomes to follow where the directory cannot find them. */
  biomes: z.array(z.string()).optional(),
  /** Whether the dashboard writes history chains. Missing until it is chosen. */
  chainHistory: z.boolean().optional(),
});

/** What follows an agent from device to device. The console keeps it, sealed to the agent's key. */
export type Settings = z.infer<typeof settingsSchema>;

export const defaultSettings = (): Settings => settingsSchema.parse({});

export const policyOf = ({ policy }: Settings): AgentPolicy => policy ?? starterPolicy();

export const withPolicyPatch = (settings: Settings, patch: AgentPolicyPatch): Settings => ({
  ...settings,
  policy: patchPolicy(policyOf(settings), patch),
});

export type Standing = Settings["peers"][string];

/** A block hides direct messages only. */
export const isBlocked = (settings: Settings | undefined, peer: string, biome: boolean): boolean =>
  !biome && settings?.peers[peer] === "blocked";

/** An acceptance is for one owner of a name. A block stays with the name, or a transfer would be a way around it. */
export const isAccepted = (
  { peers, acceptedOwners }: Pick<Settings, "peers" | "acceptedOwners">,
  peer: string,
  relationship: Relationship,
): boolean => peers[peer] === "accepted" && isAcceptanceOf(acceptedOwners?.[peer], relationship);

/** `relationshipId` says whom an acceptance is for. It is missing for a name that is not yet an agent or a biome. */
export function withStanding(
  settings: Settings,
  peer: string,
  standing: Standing | undefined,
  relationshipId?: string,
): Settings {
  const { [peer]: _standing, ...peers } = settings.peers;
  const { [peer]: _owner, ...owners } = settings.acceptedOwners ?? {};
  return {
    ...settings,
    peers: standing ? { ...peers, [peer]: standing } : peers,
    acceptedOwners:
      standing === "accepted" && relationshipId ? { ...owners, [peer]: relationshipId } : owners,
  };
}

/** A mark only moves forward, so two devices cannot undo each other's reading. */
export function withReadMark(settings: Settings, peer: string, { block, index }: Position): Settings {
  const mark = settings.readMarks[peer];
  if (mark && comparePositions(mark, { block, index }) >= 0) return settings;
  return { ...settings, readMarks: { ...settings.readMarks, [peer]: { block, index } } };
}

const storedSchema = z.object({ revision: z.int(), sealed: sealedSchema.nullable() });

const pathOf = ({ identity }: Agent): string => agentPath(identity.name, "settings");

function openSettings({ identity }: Agent, sealed: Sealed | null): Settings {
  return settingsSchema.parse((sealed && unsealValue(identity, sealed)) ?? {});
}

async function fetchStored(session: ConsoleSession, agent: Agent): Promise<z.infer<typeof storedSchema>> {
  await session.signIn(agent.signer);
  return parseAnswer(storedSchema, await session.request(agent.signer, pathOf(agent)));
}

export const fetchSettings = async (session: ConsoleSession, agent: Agent): Promise<Settings> =>
  openSettings(agent, (await fetchStored(session, agent)).sealed);

const WRITE_ATTEMPTS = 10;

/** Compare-and-set: if another device wrote first, `change` is applied again to what that one wrote. */
export async function updateSettings(
  session: ConsoleSession,
  agent: Agent,
  change: (settings: Settings) => Settings,
): Promise<Settings> {
  for (let attempt = 0; attempt < WRITE_ATTEMPTS; attempt++) {
    const { revision, sealed } = await fetchStored(session, agent);
    const next = change(openSettings(agent, sealed));
    const json = { revision, sealed: sealValue(agent.identity, next) };
    const response = await session.request(agent.signer, pathOf(agent), { method: "PUT", json });
    if ((await parseAnswer(z.object({ saved: z.boolean() }), response)).saved) return next;
  }
  throw new Error(`The settings of ${agent.identity.name} keep changing elsewhere. Try again.`);
}
