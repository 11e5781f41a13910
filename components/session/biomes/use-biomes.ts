import { useAllSettings } from "@/components/session/settings/use-settings";
import type { Agent } from "@/lib/client/agent";
import type { BiomeAudit } from "@/lib/client/biome-admin/audit";
import { auditBiome } from "@/lib/client/biome-admin/audit";
import { findTransferredMembers } from "@/lib/client/biome-admin/transferred-members";
import { findOverwrittenChange } from "@/lib/client/biomes/conflicts";
import {
  type BiomeHistory,
  type BiomeVersion,
  currentBiomeVersion,
  readBiomeHistory,
} from "@/lib/client/biomes/history";
import { findStaleMembers } from "@/lib/client/biomes/stale-members";
import { getContentForRepair } from "@/lib/client/chain/record-versions";
import { getMembership, type Membership } from "@/lib/client/conversations/biome-membership";
import { formatError } from "@/lib/network/errors";
import type { BiomeChange } from "@/lib/protocol/biome-change";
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
  async read(reader) {
    const history = await readBiomeHistory(reader, name);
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
      staleMembers: await findStaleMembers(reader, current.document.members),
      // A failure is ignored here, because changing the biome repeats this read and reports the error.
      transferredMembers: await findTransferredMembers(reader, history).catch(() => undefined),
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
      read: (reader) => auditBiome(reader, identity, name),
    })),
  );
  return owned.map((each, index) => ({ ...each, audit: audits[index]?.data }));
}

export type BiomeMembership = Membership & { biome: BiomeView };

/** The user's membership in each of `biomes`. Defaults to those that the user's agents are or were in. */
export function useMemberships(biomes?: BiomeView[]): BiomeMembership[] {
  const own = useBiomes();
  const user = { settings: useAllSettings(), conversations: useMailState((mail) => mail.conversations) };
  return (biomes ?? own).flatMap((biome) => {
    const membership = getMembership(biome.history, user);
    return membership ? { ...membership, biome } : [];
  });
}

export const isJoined = ({ status }: Membership): boolean => status === "owner" || status === "member";

export const useJoinedBiomes = (): BiomeView[] =>
  useMemberships()
    .filter(isJoined)
    .map(({ biome }) => biome);
