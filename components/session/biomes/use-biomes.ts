import { auditBiome, type BiomeAudit } from "@/lib/client/biomes/admin/audit";
import { findTransferredMembers } from "@/lib/client/biomes/admin/transferred-members";
import { type BiomeChange, findStaleMembers } from "@/lib/client/biomes/change";
import { findOverwrittenChange } from "@/lib/client/biomes/conflicts";
import {
  type BiomeHistory,
  type BiomeVersion,
  currentBiomeVersion,
  readBiomeHistory,
} from "@/lib/client/biomes/history";
import { getContentForRepair } from "@/lib/client/chain/record-versions";
import type { Agent } from "@/lib/client/identity/agent";
import { formatError } from "@/lib/network/errors";
import { type ChainQuery, useChainQueries } from "../hooks/use-chain-query";
import { useMailState } from "../mail/mail-context";
import { useSession } from "../unlocked-session";

/** A biome as the dashboard shows it. It has either a valid `current` version or a `problem`. */
export type BiomeView = {
  name: string;
  history: BiomeHistory;
  current?: BiomeVersion;
  problem?: string;
  /** The agent that can change the biome. Also set if the latest document was signed with a retired key. */
  owner?: string;
  staleMembers: string[];
  /** Those of `staleMembers` whose ENS names have a new owner. The next change removes them. */
  transferredMembers?: string[];
  overwrittenChange?: BiomeChange;
};

export type ValidBiomeView = BiomeView & { current: BiomeVersion };

export const biomeQuery = (name: string): ChainQuery<BiomeView> => ({
  key: ["biome", name],
  isIncomplete: ({ history }) => history.versions.at(-1)?.state === "pending",
  async read(lookups) {
    const history = await readBiomeHistory(lookups, name);
    const owner = getContentForRepair(history.versions.at(-1))?.document.ownerEns;
    let current: BiomeVersion;
    try {
      current = currentBiomeVersion(history);
    } catch (error) {
      return { name, history, owner, problem: formatError(error), staleMembers: [] };
    }
    return {
      name,
      history,
      owner,
      current,
      staleMembers: await findStaleMembers(lookups, current.document.members),
      // A failure is ignored here, because changing the biome repeats this read and reports the error.
      transferredMembers: await findTransferredMembers(lookups, history).catch(() => undefined),
      overwrittenChange: findOverwrittenChange(history),
    };
  },
});

/** The named biomes that have loaded so far. Defaults to those that the user's agents are or were in. */
export function useBiomes(names?: string[]): BiomeView[] {
  const own = useMailState(({ biomes }) => biomes);
  return useChainQueries((names ?? own).map(biomeQuery)).flatMap(({ data }) => data ?? []);
}

/** Audits each of `biomes` that one of the user's agents owns. `audit` is `undefined` while it loads. */
export function useBiomeAudits(
  biomes: BiomeView[],
): { biome: BiomeView; owner: Agent; audit: BiomeAudit | undefined }[] {
  const { agents } = useSession();
  const owned = biomes.flatMap((biome) => {
    const owner = agents.find(({ identity }) => identity.name === biome.owner);
    return owner ? { biome, owner } : [];
  });
  const audits = useChainQueries(
    owned.map(({ biome: { name }, owner: { identity } }) => ({
      key: ["audit", name, identity.keys.publicKey],
      read: (lookups) => auditBiome(lookups, identity, name),
    })),
  );
  return owned.map((each, index) => ({ ...each, audit: audits[index]?.data }));
}
