import { useDesk } from "@/components/keys/desk";
import { useDraft } from "@/components/keys/use-draft";
import type { Biome } from "./use-biomes";

export type Standing = "owner" | "member" | "stale" | "joining" | "leaving";

export type Seat = { name: string; standing: Standing };

export const STANDING_LABELS: Record<Standing, string> = {
  owner: "Owner",
  member: "Member",
  stale: "Stale key",
  joining: "Joining",
  leaving: "Leaving",
};

export type Staging = {
  /** The current members, followed by those staged to join. */
  seats: Seat[];
  add: string[];
  remove: string[];
  bringIn(names: string[]): void;
  takeOut(name: string): void;
  wantsNewKey: boolean;
  setWantsNewKey(wanted: boolean): void;
  clear(): void;
};

/** `wanted` maps an agent's name to whether it should be a member. */
type Draft = { wanted: Record<string, boolean>; newKey?: boolean };

export const stagingId = (biome: string): string => `members ${biome}`;

/** Stores the wanted membership of each name, and diffs it against the live biome, which may change. */
export function useStaging({ name: biome, current, stale }: Biome): Staging {
  const { drafts, walletIdentity } = useDesk();
  const [draft, setDraft] = useDraft<Draft>(undefined, stagingId(biome));
  const wanted = new Map(Object.entries(draft?.wanted ?? {}));
  const members = new Set(current?.document.members.map(({ ens }) => ens));
  const owner = current?.document.ownerEns;
  const add = [...wanted].flatMap(([name, inside]) => (inside && !members.has(name) ? name : []));
  const remove = [...members].filter((name) => wanted.get(name) === false && name !== owner);

  function standingOf(name: string): Standing {
    if (name === owner) return "owner";
    if (!members.has(name)) return "joining";
    return remove.includes(name) ? "leaving" : stale.includes(name) ? "stale" : "member";
  }

  function want(names: string[], inside: boolean): void {
    const before = drafts.get(walletIdentity, stagingId(biome)) as Draft | undefined;
    const all = { ...before?.wanted, ...Object.fromEntries(names.map((name) => [name, inside])) };
    const changes = Object.entries(all).filter(([name, isIn]) => members.has(name) !== isIn);
    setDraft(changes.length > 0 ? { ...before, wanted: Object.fromEntries(changes) } : undefined);
  }

  return {
    seats: [...members, ...add].map((name) => ({ name, standing: standingOf(name) })),
    add,
    remove,
    bringIn: (names) => want(names, true),
    takeOut: (name) => want([name], false),
    wantsNewKey: draft?.newKey ?? false,
    setWantsNewKey: (newKey) => setDraft({ wanted: {}, ...draft, newKey }),
    clear: () => setDraft(undefined),
  };
}

export function toggleSeat(staging: Staging, { name, standing }: Seat): void {
  if (standing === "leaving") staging.bringIn([name]);
  else staging.takeOut(name);
}
