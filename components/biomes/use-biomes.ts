import { type ChainRead, useChainAll } from "@/components/chain/use-chain";
import { useWriter } from "@/components/chain/use-writer";
import { useMail } from "@/components/inbox/mail-context";
import { useAgent } from "@/components/keys/desk";
import { type BiomeChange, type Charter, overwrittenChange, staleMembers } from "@/lib/client/biomes/change";
import {
  type BiomeHistory,
  type BiomeVersion,
  currentVersion,
  readBiomeHistory,
} from "@/lib/client/biomes/history";
import { changeBiomeSteps } from "@/lib/client/biomes/steps";
import { transferredMembers } from "@/lib/client/biomes/transferred";
import type { Step } from "@/lib/client/steps";
import { explain } from "@/lib/network/errors";

/** A biome as a screen shows it. It has either a `current` version or a `problem`. */
export type Biome = {
  name: string;
  history: BiomeHistory;
  current?: BiomeVersion;
  problem?: string;
  stale: string[];
  /** Those of the stale members whose names have changed hands. The next change takes them out. */
  transferred?: string[];
  overwritten?: BiomeChange;
};

export type SoundBiome = Biome & { current: BiomeVersion };

export const biomeNamed = (name: string): ChainRead<Biome> => ({
  key: ["biome", name],
  async read(lookups) {
    const history = await readBiomeHistory(lookups, name);
    let current: BiomeVersion;
    try {
      current = currentVersion(history);
    } catch (error) {
      return { name, history, problem: explain(error), stale: [] };
    }
    return {
      name,
      history,
      current,
      stale: await staleMembers(lookups, current.document.members),
      // If this cannot be read, a change fails and says why.
      transferred: await transferredMembers(lookups, history).catch(() => undefined),
      overwritten: overwrittenChange(history),
    };
  },
});

/** The biomes with these names that have loaded. By default, those that the user's agents are or were in. */
export function useBiomes(names?: string[]): Biome[] {
  const own = useMail(({ biomes }) => biomes);
  return useChainAll((names ?? own).map(biomeNamed)).flatMap(({ data }) => data ?? []);
}

export type PlanChange = (change: BiomeChange, from?: Charter) => Promise<Step[]>;

/** The way to change a biome, if one of the user's agents owns it. */
export function useBiomeChange({ name, current }: Biome): PlanChange | undefined {
  const owner = useAgent(current?.document.ownerEns);
  const writerOf = useWriter(owner);
  return (
    owner &&
    (async (change, from) => changeBiomeSteps({ owner, writer: await writerOf(name), name }, change, from))
  );
}
