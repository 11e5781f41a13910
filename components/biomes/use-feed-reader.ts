import { useActingAs } from "@/components/session/acting-as";
import type { BiomeView } from "@/components/session/biomes/use-biomes";
import { useAllSettings } from "@/components/session/settings/use-settings";
import { useSession } from "@/components/session/unlocked-session";
import { useSearchParam } from "@/components/ui/hooks/use-search-param";
import { validBiomeVersions } from "@/lib/client/biomes/history";
import { hasLeftBiome } from "@/lib/client/settings/settings";
import { hasMember } from "@/lib/protocol/biome";

/** Which of the user's agents can read a feed, which can post in it, and which one the user is reading as. */
export function useFeedReader({ name, history, current }: BiomeView) {
  const { agentNames } = useSession();
  const [chosen, setChosen] = useSearchParam("as");
  const actingAs = useActingAs()?.identity.name;
  const settings = useAllSettings();
  const isMember = (agent: string) => current !== undefined && hasMember(current.document, agent);
  const readers = agentNames.filter((agent) =>
    validBiomeVersions(history).some(({ document }) => hasMember(document, agent)),
  );
  const activeReaders = readers.filter((agent) => !hasLeftBiome(settings[agent], name));
  const preferred = [
    chosen,
    activeReaders.find((agent) => agent === actingAs),
    current?.document.ownerEns,
    activeReaders.find(isMember),
    activeReaders[0],
    readers[0],
  ];
  const reader = preferred.find((agent) => agent && readers.includes(agent));
  return { reader, readers, activeReaders, posters: activeReaders.filter(isMember), setChosen };
}
