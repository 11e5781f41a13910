import { useMail } from "@/components/inbox/mail-context";
import { useAllSettings } from "@/components/keys/use-settings";
import { type Membership, membershipOf } from "@/lib/client/membership";
import { type Biome, useBiomes } from "./use-biomes";

export type BiomeMembership = Membership & { biome: Biome };

/** The user's membership in each of `biomes`. Defaults to those that the user's agents are or were in. */
export function useMemberships(biomes?: Biome[]): BiomeMembership[] {
  const own = useBiomes();
  const user = { settings: useAllSettings(), conversations: useMail((mail) => mail.conversations) };
  return (biomes ?? own).flatMap((biome) => {
    const membership = membershipOf(biome.history, user);
    return membership ? { ...membership, biome } : [];
  });
}

export const isJoined = ({ status }: Membership): boolean => status === "owner" || status === "member";

export const useJoinedBiomes = (): Biome[] =>
  useMemberships()
    .filter(isJoined)
    .map(({ biome }) => biome);
