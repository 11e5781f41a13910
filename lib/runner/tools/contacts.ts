import { formatError } from "@/lib/network/errors";
import type { ChainClient } from "@/lib/network/network";
import { hasMember } from "@/lib/protocol/biome";
import { readTeam } from "@/lib/protocol/team";
import type { Contact } from "./agent-tools";
import { MAX_DESCRIBED, readDescription } from "./descriptions";
import { chooseRoute, type RoutingContext } from "./routing";

type ListingContext = RoutingContext & { accepted: string[] };

/** The members of the agent's biomes, its teams, its accepted names and its peers. The turn's biome comes first. */
export async function listContacts(chain: ChainClient, context: ListingContext): Promise<Contact[]> {
  const { self, rules, biomes, peers, accepted, turn } = context;
  const joined = [...biomes.values()]
    .filter(({ name }) => rules.consentOf(name) === "accepted")
    .sort((a, b) => Number(b.name === turn?.biome) - Number(a.name === turn?.biome));
  const members = joined.flatMap((biome) => biome.members.map(({ ens }) => ens));
  const agents = [...new Set([...members, ...accepted])]
    .filter((name) => name !== self && !biomes.has(name) && rules.consentOf(name) !== "blocked")
    .map((name): Contact => {
      const shared = joined.filter((biome) => hasMember(biome, name)).map((biome) => biome.name);
      return { name, kind: "agent", description: "", biomes: shared };
    });
  // Asking a team whose round waits for this turn would be a loop.
  const teams = joined.filter((biome) => readTeam(biome) && !turn?.teams?.includes(biome.name));
  const all: Contact[] = [
    ...agents,
    ...teams.map(({ name, goal }): Contact => ({ name, kind: "team", description: goal })),
    ...peers.map(({ name, description }): Contact => ({ name, kind: "a2a-peer", description })),
  ].map((contact) => ({ ...contact, unavailable: refusalFor(contact.name, context) }));
  // An outside caller's turn must not learn whom else the agent knows, or from where.
  const shown = turn?.reach
    ? all.flatMap((contact) => (contact.unavailable ? [] : { ...contact, biomes: undefined }))
    : all;
  return Promise.all(
    shown.map(async (contact, index) =>
      contact.kind === "agent" && index < 4 * MAX_DESCRIBED
        ? { ...contact, description: await readDescription(chain, contact.name) }
        : contact,
    ),
  );
}

function refusalFor(name: string, context: RoutingContext): string | undefined {
  try {
    chooseRoute(name, context);
    return undefined;
  } catch (error) {
    return formatError(error);
  }
}
