import { formatDuration } from "@/components/ui/duration";
import { parseSeconds } from "@/lib/api/duration";
import type { BiomeDocument } from "@/lib/protocol/biome";
import { MAX_DEADLINE_SECONDS } from "@/lib/protocol/request";
import { DEFAULT_TEAM_DEADLINE_SECONDS, listRespondents, readTeam, type Team } from "@/lib/protocol/team";

/** `skipped` are the members that a `quorum` round does not ask. */
export type TeamFields = Pick<Team, "lead" | "mode"> & {
  deadline: string;
  quorum: string;
  skipped: string[];
};

export function describeTeam({ lead, mode, deadline, quorum }: Team): string {
  const time = formatDuration(1000 * deadline);
  if (mode === "delegate") return `${lead} chooses whom to ask, gives each ${time}, and writes the result.`;
  return `Each member answers by itself. Once ${quorum ?? "all"} ${quorum === 1 ? "has" : "have"}, or after ${time}, ${lead} writes the result.`;
}

export function toTeamFields(biome: BiomeDocument): TeamFields {
  const team = readTeam(biome) ?? {
    lead: biome.ownerEns,
    mode: "quorum",
    deadline: DEFAULT_TEAM_DEADLINE_SECONDS,
  };
  const { lead, mode, deadline, quorum = "", respondents } = team;
  const skipped = biome.members.flatMap(({ ens }) =>
    respondents && ens !== lead && !respondents.includes(ens) ? ens : [],
  );
  return { lead, mode, deadline: `${deadline}`, quorum: `${quorum}`, skipped };
}

/** Returns the team, or an error for each field that is wrong. */
export function parseTeamFields(
  fields: TeamFields,
  biome: BiomeDocument,
): { team?: Team; errors: { deadline?: string; quorum?: string } } {
  const { lead, mode, skipped } = fields;
  const deadline = parseSeconds(fields.deadline.trim());
  const others = listRespondents(biome, { lead, mode, deadline }, "");
  const respondents = others.filter((name) => !skipped.includes(name));
  const quorum = mode === "quorum" && fields.quorum.trim() !== "" ? Number(fields.quorum) : undefined;
  const isQuorumValid =
    quorum === undefined || (Number.isInteger(quorum) && quorum >= 1 && quorum <= respondents.length);
  const errors = {
    deadline:
      deadline > 0 && deadline <= MAX_DEADLINE_SECONDS
        ? undefined
        : "Expected a time such as 90, 90 s or 5 min, of at most 23 days.",
    quorum: isQuorumValid
      ? undefined
      : `Expected a whole number up to ${respondents.length}, which is how many members are asked.`,
  };
  if (errors.deadline || errors.quorum) return { errors };
  const skipsSome = mode === "quorum" && respondents.length < others.length;
  return {
    errors,
    team: { lead, mode, deadline, ...(quorum && { quorum }), ...(skipsSome && { respondents }) },
  };
}
