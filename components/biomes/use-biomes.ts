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

/** A biome as the dashboard shows it. It has either a valid `current` version or a `problem`. */
export type Biome = {
  name: string;
  history: BiomeHistory;
  current?: BiomeVersion;
  problem?: string;
  /** The agent that can change the biome. Also set if the latest document was signed with a retired key. */
  owner?: string;
  stale: string[];
  /** Those of `staleMembers` whose ENS names have a new owner. The next change removes them. */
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
      // A failure is ignored here, because changing the biome repeats this read and reports the error.
      transferred: await transferredMembers(lookups, history).catch(() => undefined),
      overwritten: overwrittenChange(history),
    };
  },
});

/** The named biomes that have loaded so far. Defaults to those that the user's agents are or were in. */
export function useBiomes(names?: string[]): Biome[] {
  const own = useMail(({ biomes }) => biomes);
  return useChainAll((names ?? own).map(biomeNamed)).flatMap(({ data }) => data ?? []);
}

/** Audits each of `biomes` that one of the user's agents owns. `audit` is `undefined` while it loads. */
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
