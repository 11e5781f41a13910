import { useState } from "react";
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
  /** Members, and those about to be. */
  seats: Seat[];
  add: string[];
  remove: string[];
  bringIn(names: string[]): void;
  takeOut(name: string): void;
  clear(): void;
};

/** What the user wants of each name. It is compared with the biome as it is now, which may change meanwhile. */
export function useStaging({ current, stale }: Biome): Staging {
  const [wanted, setWanted] = useState<ReadonlyMap<string, boolean>>(new Map());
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
    setWanted((before) => {
      const next = new Map(before);
      for (const name of names) {
        if (members.has(name) === inside) next.delete(name);
        else next.set(name, inside);
      }
      return next;
    });
  }

  return {
    seats: [...members, ...add].map((name) => ({ name, standing: standingOf(name) })),
    add,
    remove,
    bringIn: (names) => want(names, true),
    takeOut: (name) => want([name], false),
    clear: () => setWanted(new Map()),
  };
}

/** The one thing that can be done with a seat: stage its leaving, or take that back. */
export function toggleSeat(staging: Staging, { name, standing }: Seat): void {
  if (standing === "leaving") staging.bringIn([name]);
  else staging.takeOut(name);
}
