import * as z from "zod";
import { type BiomeDocument, hasMember } from "./biome";
import { nameField } from "./fields";
import { mentionsAll, mentionsName } from "./mentions";
import { MAX_DEADLINE_SECONDS } from "./request";

export const TEAM_MODES = ["quorum", "delegate"] as const;
export const DEFAULT_TEAM_DEADLINE_SECONDS = 120;

const teamSchema = z.object({
  lead: nameField,
  mode: z.enum(TEAM_MODES).default("quorum"),
  /** How many seconds the members get to answer. */
  deadline: z.number().positive().max(MAX_DEADLINE_SECONDS).default(DEFAULT_TEAM_DEADLINE_SECONDS),
  /** How many answers are enough. By default, the lead waits for all. */
  quorum: z.int().min(1).optional(),
  /** The members that a `quorum` round asks. By default, it asks all. */
  respondents: z.array(nameField).optional(),
});
export type Team = z.infer<typeof teamSchema>;

/** A biome is a team if its rule `team` is valid, and names a member as the lead. */
export function readTeam(biome: Pick<BiomeDocument, "rules" | "members">): Team | undefined {
  const team = teamSchema.safeParse(biome.rules.team).data;
  return team && hasMember(biome, team.lead) ? team : undefined;
}

/** The members that answer a `quorum` round by themselves. */
export const listRespondents = (biome: BiomeDocument, team: Team, asker: string): string[] =>
  biome.members
    .map(({ ens }) => ens)
    .filter((name) => name !== team.lead && name !== asker && (team.respondents?.includes(name) ?? true));

export const addressesTeam = (text: string, biome: string): boolean =>
  mentionsAll(text) || mentionsName(text, biome);
