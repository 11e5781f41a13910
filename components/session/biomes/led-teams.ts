import { useEffect } from "react";
import { create } from "zustand";
import { readTeam } from "@/lib/protocol/team";
import { useBiomes } from "./use-biomes";

// The event stream needs these names, and it starts before the mail store that finds the biomes.
const useTeams = create<{ teams: [biome: string, lead: string][] }>(() => ({ teams: [] }));

/** The names of the teams that any of `agents` leads. */
export const useLedTeams = (agents: string[]): string[] =>
  useTeams().teams.flatMap(([biome, lead]) => (agents.includes(lead) ? biome : []));

export function LedTeamsSync(): null {
  const found = useBiomes().flatMap(({ name, current }) => {
    const team = current && readTeam(current.document);
    return team ? [[name, team.lead]] : [];
  });
  const json = JSON.stringify(found);
  useEffect(() => useTeams.setState({ teams: JSON.parse(json) }), [json]);
  return null;
}
