import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { allKeys } from "@/lib/client/agent";
import { findHoldings } from "@/lib/client/keys/holdings";
import { unlockedIn, withIdentity } from "@/lib/client/keys/keyring";
import { useDesk } from "./desk";
import { useVault } from "./vault-context";

/** Takes up agents that were made or rotated on another device, or just before this page was closed. */
export function KeyringRefresh() {
  const { network, keyring } = useDesk();
  const { update } = useVault();
  const { data } = useQuery({
    queryKey: ["own-agents", keyring.source, keyring.formerSeeds.length],
    queryFn: async () => unlockedIn(await findHoldings(network, keyring)),
    gcTime: 0,
  });

  useEffect(() => {
    const held = keyring.identities.flatMap(allKeys).map(({ publicKey }) => publicKey);
    const news = data?.filter(({ keys }) => !held.includes(keys.publicKey)) ?? [];
    if (news.length > 0) update((current) => news.reduce(withIdentity, current));
  }, [data, keyring, update]);

  return null;
}
