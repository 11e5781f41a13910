import { type ChainRead, useChainAll } from "@/components/chain/use-chain";
import { useMail } from "@/components/inbox/mail-context";
import { useDesk } from "@/components/keys/desk";
import type { Agent } from "@/lib/client/agent";
import { auditBiome, type BiomeAudit } from "@/lib/client/biomes/audit";
import { type BiomeChange, staleMembers } from "@/lib/client/biomes/change";
import { overwrittenChange } from "@/lib/client/biomes/crossings";
import {
  type BiomeHistory,
  type BiomeVersion,
  currentVersion,
  readBiomeHistory,
} from "@/lib/client/biomes/history";
import { transferredMembers } from "@/lib/client/biomes/transferred";
import { contentOf } from "@/lib/client/pinned";
import { explain } from "@/lib/network/errors";

/** A biome as a screen shows it. It has either a `current` version or a `problem`. */
export type Biome = {
  name: string;
  history: BiomeHistory;
  current?: BiomeVersion;
  problem?: string;
  /** The agent that can change it. A document that was signed with a retired key has one too. */
  owner?: string;
  stale: string[];
  /** Those of the stale members whose names have changed hands. The next change takes them out. */
  transferred?: string[];
  overwritten?: BiomeChange;
};

export type SoundBiome = Biome & { current: BiomeVersion };

export const biomeNamed = (name: string): ChainRead<Biome> => ({
  key: ["biome", name],
  isIncomplete: ({ history }) => history.versions.at(-1)?.state === "pending",
  async read(lookups) {
    const history = await readBiomeHistory(lookups, name);
    const owner = contentOf(history.versions.at(-1))?.document.ownerEns;
    let current: BiomeVersion;
    try {
      current = currentVersion(history);
    } catch (error) {
      return { name, history, owner, problem: explain(error), stale: [] };
    }
    return {
      name,
      history,
      owner,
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

/** What each of the biomes that the user's agents own shows to its owner. `audit` is missing while it loads. */
export function useAudits(biomes: Biome[]): { biome: Biome; owner: Agent; audit: BiomeAudit | undefined }[] {
  const { agents } = useDesk();
  const owned = biomes.flatMap((biome) => {
    const owner = agents.find(({ identity }) => identity.name === biome.owner);
    return owner ? { biome, owner } : [];
  });
  const audits = useChainAll(
    owned.map(({ biome: { name }, owner: { identity } }) => ({
      key: ["audit", name, identity.keys.publicKey],
      read: (lookups) => auditBiome(lookups, identity, name),
    })),
  );
  return owned.map((each, index) => ({ ...each, audit: audits[index]?.data }));
}
