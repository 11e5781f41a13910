import { getMembership, type Membership } from "@/lib/client/conversations/biome-membership";
import { useMailState } from "../mail/mail-context";
import { useAllSettings } from "../settings/use-settings";
import { type BiomeView, useBiomes } from "./use-biomes";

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
