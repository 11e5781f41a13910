import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse as parseEnv } from "dotenv";
import { closest } from "fastest-levenshtein";
import { parseConsoleUrl } from "@/lib/api/console-network";
import { LIMITS } from "@/lib/protocol/limits";
import { parseNameOrLabel } from "@/lib/protocol/names";
import { decodeUtf8File, splitList } from "@/lib/protocol/text";
import type { BackendSpec } from "../../backends/backend-spec";
import { type AllowedName, parseAllowedName } from "../../consent/rules";
import { toBackendSpec } from "./backends";
import { FileEntry } from "./entry";
import { parseFleetFile, type Variables } from "./parse";
import type { FleetFile, TeamEntry } from "./schema";
import { FleetFileError, YamlSource } from "./yaml-source";

export type FleetAgent = {
  name: string;
  backend: string;
  keyFile: string;
  /** The file names no key, so the agent is created if it does not exist. */
  isGenerated: boolean;
  anima?: string;
  description?: string;
  allowed: AllowedName[];
};

export type FleetBiome = {
  name: string;
  owner: string;
  goal?: string;
  animus?: string;
  /** Without the owner. */
  members: string[];
  team?: TeamEntry;
};

/** A fleet file with its paths resolved, its names normalised, and its Animas and Animuses read. */
export type FleetConfig = {
  consoleUrl?: string;
  /** The folder for key files and state. */
  stateFolder: string;
  variables: Variables;
  backends: Map<string, BackendSpec>;
  agents: FleetAgent[];
  biomes: FleetBiome[];
};

type Reading = { root: FileEntry; stateFolder: string; readText(path: string): string };

/** `onFile` is told of each file that the result depends on, even if the read then fails. */
export function readFleet(path: string, onFile: (path: string) => void = () => {}): FleetConfig {
  function readText(file: string): string {
    onFile(resolve(file));
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) throw new FleetFileError(`There is no file ${file}.`);
    if (stats.size > LIMITS.textBytes) throw new FleetFileError(`${file} is over the limit of 1 MiB.`);
    return decodeUtf8File(file, readFileSync(file));
  }
  const folder = dirname(resolve(path));
  const source = new YamlSource(path, readText(path));
  const envFile = join(folder, ".env");
  onFile(envFile);
  const stored = statSync(envFile, { throwIfNoEntry: false })?.isFile() ? parseEnv(readText(envFile)) : {};
  const inherited = Object.entries(process.env).filter(([, value]) => value?.trim());
  const variables = { ...stored, ...Object.fromEntries(inherited) };
  const file = parseFleetFile(source, variables);

  const [root, stateFolder] = [new FileEntry(source, folder), join(folder, ".hermes")];
  const reading = { root, stateFolder, readText };
  const backends = new Map(
    namedEntries(file.backends, root.child("backends"), parseBackendName).map(({ name, entry, at }) => [
      name,
      toBackendSpec(entry, at),
    ]),
  );
  const agents = readAgents(file, [...backends.keys()], reading);
  const { console: url } = file;
  const consoleUrl = url === undefined ? undefined : root.child("console").parse(() => parseConsoleUrl(url));
  return { consoleUrl, stateFolder, variables, backends, agents, biomes: readBiomes(file, agents, reading) };
}

function parseBackendName(typed: string): string {
  const name = typed.trim().toLowerCase();
  if (/^[\p{L}\p{N}][\p{L}\p{N} ._:-]{0,59}$/u.test(name)) return name;
  throw new Error("a back end's name has up to 60 letters, digits, spaces, dots and hyphens.");
}

/** A map's entries under their normalised names. Two keys that give the same name are refused. */
function namedEntries<T>(map: Record<string, T> = {}, parent: FileEntry, parseKey: (key: string) => string) {
  const seen = new Set<string>();
  return Object.entries(map).map(([key, entry]) => {
    const at = parent.child(key);
    const name = at.parse(() => parseKey(key));
    if (seen.has(name)) at.fail(`${name} is listed twice.`);
    seen.add(name);
    return { name, entry, at };
  });
}

function requireKnown(name: string, known: string[], what: string, at: FileEntry): string {
  if (known.includes(name)) return name;
  return at.fail(`"${name}" is not ${what}.${known[0] ? ` Did you mean "${closest(name, known)}"?` : ""}`);
}

function readInstructions(
  path: string | undefined,
  at: FileEntry,
  { readText }: Reading,
): string | undefined {
  if (path?.includes("\n")) at.fail("expected the path of a file, not the text itself.");
  return path && at.parse(() => readText(at.resolve(path)).replace(/\r\n?/g, "\n"));
}

function readAgents(file: FleetFile, backends: string[], reading: Reading): FleetAgent[] {
  return namedEntries(file.agents, reading.root.child("agents"), parseNameOrLabel).map(
    ({ name, entry, at }) => {
      const { backend, key, description, allow = [] } = entry;
      const keyFile = key ? at.resolve(key) : join(reading.stateFolder, `${name}.key.json`);
      if (key && !existsSync(keyFile)) at.child("key").fail(`There is no file ${keyFile}.`);
      return {
        name,
        backend: requireKnown(
          backend.trim().toLowerCase(),
          backends,
          "one of the back ends",
          at.child("backend"),
        ),
        keyFile,
        isGenerated: !key,
        anima: readInstructions(entry.anima, at.child("anima"), reading),
        description: description?.trim(),
        allowed: at.child("allow").parse(() => allow.flatMap(splitList).map(parseAllowedEntry)),
      };
    },
  );
}

/** As everywhere in the file, a bare label is a name under `.eth`. */
function parseAllowedEntry(typed: string): AllowedName {
  const { name, owner } = parseAllowedName(typed);
  return { name: parseNameOrLabel(name), owner };
}

function readBiomes(file: FleetFile, agents: FleetAgent[], reading: Reading): FleetBiome[] {
  const agentNames = agents.map(({ name }) => name);
  const readName = (typed: string, at: FileEntry) => at.parse(() => parseNameOrLabel(typed));
  return namedEntries(file.biomes, reading.root.child("biomes"), parseNameOrLabel).map(
    ({ name, entry, at }) => {
      if (agentNames.includes(name)) at.fail(`${name} is an agent, so it cannot be a biome too.`);
      const [ownerAt, teamAt] = [at.child("owner"), at.child("team")];
      const owner = requireKnown(
        readName(entry.owner, ownerAt),
        agentNames,
        "an agent in this file",
        ownerAt,
      );
      const listed = (entry.members ?? [])
        .flatMap(splitList)
        .map((each) => readName(each, at.child("members")));
      const members = [...new Set(listed)].filter((member) => member !== owner);
      const readMember = (typed: string, where: FileEntry) =>
        requireKnown(readName(typed, where), [owner, ...members], "a member", where);
      const respondents = entry.team?.respondents
        ?.flatMap(splitList)
        .map((each) => readMember(each, teamAt.child("respondents")));
      const team = entry.team && {
        ...entry.team,
        lead: readMember(entry.team.lead, teamAt.child("lead")),
        ...(respondents && { respondents }),
      };
      const animus = readInstructions(entry.animus, at.child("animus"), reading);
      return { name, owner, members, team, animus, goal: entry.goal?.trim() };
    },
  );
}
