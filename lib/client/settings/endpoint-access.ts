// The settings that say what an A2A endpoint's callers may reach.
import { tryNormalizeName } from "@/lib/protocol/names";
import { splitList } from "@/lib/protocol/text";
import { changePolicy, type SettingsChange, setSettingsField } from "./changes";

export const describeTeamExposure = (biome: string, lead: string): string =>
  `Texts will cross the edge of ${biome}: a caller's question is posted in its feed, and the result goes to the caller. The console can read both. The policy of the lead, ${lead}, is set to allow that, which also lets it ask the team for names that it has accepted, and ask those names and its peers during a round.`;

/** Lets a team's lead carry callers' questions into the biome, and results out of it. */
export const openTeamToCallers = (biome: string): SettingsChange =>
  changePolicy({ biomes: { [biome]: { canForwardFromPublic: true, canForwardToPublic: true } } });

/** `typed` lists ENS names and A2A peers' names. */
export const parseReach = (typed: string): string[] => [
  ...new Set(splitList(typed).map((name) => tryNormalizeName(name) ?? name)),
];

/** `caller` is a token's id, or `local`. The local callers of a lead and of its team are kept apart. */
export const callerReachKey = (caller: string, team?: string): string =>
  team && caller === "local" ? `local:${team}` : caller;

/** `caller` comes from `callerReachKey`. */
export const changeCallerReach = (caller: string, names: string[]): SettingsChange =>
  setSettingsField(["callerReach", caller], names.length > 0 ? names : undefined);
