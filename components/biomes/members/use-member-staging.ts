import type { BiomeView } from "@/components/session/biomes/use-biomes";
import { useDraft } from "@/components/session/hooks/use-draft";
import { useSession } from "@/components/session/unlocked-session";

export type StagedMemberStatus = "owner" | "member" | "stale" | "joining" | "leaving";

export type StagedMember = { name: string; status: StagedMemberStatus };

export const STAGED_STATUS_LABELS: Record<StagedMemberStatus, string> = {
  owner: "Owner",
  member: "Member",
  stale: "Stale key",
  joining: "Joining",
  leaving: "Leaving",
};

export type MemberStaging = ReturnType<typeof useMemberStaging>;

/** `wanted` maps an agent's name to whether it should be a member. */
type StagingDraft = { wanted: Record<string, boolean>; newKey?: boolean };

export const memberStagingId = (biome: string): string => `members ${biome}`;

/** Stores the wanted membership of each name, and diffs it against the live biome, which may change. */
export function useMemberStaging({ name: biome, current, staleMembers }: BiomeView) {
  const { drafts, walletIdentity } = useSession();
  const [draft, setDraft] = useDraft<StagingDraft>(undefined, memberStagingId(biome));
  const wanted = new Map(Object.entries(draft?.wanted ?? {}));
  const members = new Set(current?.document.members.map(({ ens }) => ens));
  const owner = current?.document.ownerEns;
  const add = [...wanted].flatMap(([name, isWanted]) => (isWanted && !members.has(name) ? name : []));
  const remove = [...members].filter((name) => wanted.get(name) === false && name !== owner);

  function statusOf(name: string): StagedMemberStatus {
    if (name === owner) return "owner";
    if (!members.has(name)) return "joining";
    return remove.includes(name) ? "leaving" : staleMembers.includes(name) ? "stale" : "member";
  }

  function setWanted(names: string[], isWanted: boolean): void {
    const before = drafts.get(walletIdentity, memberStagingId(biome)) as StagingDraft | undefined;
    const all = { ...before?.wanted, ...Object.fromEntries(names.map((name) => [name, isWanted])) };
    const changes = Object.entries(all).filter(([name, isIn]) => members.has(name) !== isIn);
    setDraft(changes.length > 0 ? { ...before, wanted: Object.fromEntries(changes) } : undefined);
  }

  return {
    /** The current members, followed by those staged to join. */
    members: [...members, ...add].map((name) => ({ name, status: statusOf(name) })),
    add,
    remove,
    stageAdd: (names: string[]) => setWanted(names, true),
    stageRemove: (name: string) => setWanted([name], false),
    wantsNewKey: draft?.newKey ?? false,
    setWantsNewKey: (newKey: boolean) => setDraft({ wanted: {}, ...draft, newKey }),
    clear: () => setDraft(undefined),
  };
}

export function toggleMemberRemoval(staging: MemberStaging, { name, status }: StagedMember): void {
  if (status === "leaving") staging.stageAdd([name]);
  else staging.stageRemove(name);
}
